"""Train small students on a classifier's answers, export them to ONNX, and choose among them."""
