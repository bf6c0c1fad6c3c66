"""Holds `job`, which checkouts of every release start on a cluster's head by this name."""
