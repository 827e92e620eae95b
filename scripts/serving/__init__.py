"""The parts of `benchmark_serving.py`."""
