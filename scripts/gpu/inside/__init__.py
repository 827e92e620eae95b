"""The report's steps. Each gets the scratch folder, and prints its findings as it goes."""
