"""What the registered tasks share."""
