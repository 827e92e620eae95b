"""The one exception that blames the input rather than the program."""


class InputError(Exception):
    """A mistake the user can mend. The message is one line: what is wrong, where, and the fix."""
