"""The small models, trained from scratch on one corpus."""
