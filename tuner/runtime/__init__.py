"""Running seeds on Ray: starting or joining it, sizing slots, and what runs on a worker."""
