"""Arrays in, arrays out: adjacency, neighbours and pooling."""
