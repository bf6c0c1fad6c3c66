"""A search and its finals as one HTML page."""
