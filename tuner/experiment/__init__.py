"""Plain values: the dataset, the protocol, a config, and the code behind a result."""
