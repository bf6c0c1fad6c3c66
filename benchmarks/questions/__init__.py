"""What follows training: several text columns, comparing two classifiers, explanations and the forecast."""
