"""Users' files in, tables and corpora out. Each format's library is imported when it is needed."""
