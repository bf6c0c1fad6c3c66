"""`fit` and `search` beside other tools, on the same labels and official test rows."""
