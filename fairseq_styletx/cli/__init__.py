"""The `styletx` command: arguments in, text out."""
