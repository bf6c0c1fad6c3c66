"""What a search runs next: spaces, suggestions and pruning."""
