"""Writes format-4/, with the code that introduced that format: python -m tests.released.write_format_4"""

from tests.released.write_format_3 import write_sample_with_fits

if __name__ == "__main__":
    write_sample_with_fits("format-4")
