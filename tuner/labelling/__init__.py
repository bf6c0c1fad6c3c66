"""More and better labels: which texts to label next, and which labels to doubt."""
