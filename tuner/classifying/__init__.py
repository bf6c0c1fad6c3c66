"""From a final to a saved classifier, and from that to labels for new texts. Predicting imports no Ray."""
