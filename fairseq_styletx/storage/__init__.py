"""What is kept on disk: run folders, downloads, and the shipped models."""
