"""The parts of `styletx transfer`."""
