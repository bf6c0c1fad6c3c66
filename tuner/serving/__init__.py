"""What a distilled classifier's folder runs. It is copied there, so its imports of itself are relative."""

import os

# Or onnxruntime reports to its makers over the network. It reads this once, as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
