"""The arrays that models train on, and their cache. Nothing here sees a label."""
