"""Which stages each method has."""
