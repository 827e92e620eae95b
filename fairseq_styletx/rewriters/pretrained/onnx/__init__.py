"""Pretrained networks in 8 bits on ONNX Runtime, converted and run without torch."""
