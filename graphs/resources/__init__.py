"""What comes from outside: downloads, encoders, and word and entity vectors."""
