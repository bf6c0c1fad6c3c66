"""The one executor, on a local Ray or on a remote cluster."""
