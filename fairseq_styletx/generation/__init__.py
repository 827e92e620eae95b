"""Search, and the generator behind the stock commands."""
