"""MLflow's record, which is derived from the journals and can always be rebuilt from them."""
