"""Pretrained networks in 8 bits on ONNX Runtime, converted and run without torch."""

import os

# ONNX Runtime reads this as it is imported. Later it has already written an id and queued events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
