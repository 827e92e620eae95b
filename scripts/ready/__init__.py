"""The parts of the scripts that build and measure the ready model."""
