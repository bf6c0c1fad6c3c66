"""The version of the distribution, and that of the files that it writes."""

__version__ = "0.1.0"
FORMAT = 5  # of records, configs, spaces and classifiers; each earlier one is still read
