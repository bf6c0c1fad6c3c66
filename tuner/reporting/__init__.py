"""What is derived from a search's journal for people to read: the HTML report and the table of trials."""
