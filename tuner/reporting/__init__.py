"""What people read: tables, plots, exports and the HTML page."""
