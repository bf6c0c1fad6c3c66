"""Search spaces and tuned configs, shipped as package data."""
