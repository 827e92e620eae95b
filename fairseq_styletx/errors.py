"""The exceptions that blame the input rather than the program."""

import errno


class InputError(Exception):
    """A mistake the user can mend. The message is one line: what is wrong, where, and the fix."""


class DamagedModelError(InputError):
    """A model's files are there, but cannot be read as a model."""


class UnavailableError(InputError):
    """A model is neither on this machine nor within its reach, or does not fit on it."""


def refuse_newer(what: object, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{what} was made by a newer fairseq-styletx; upgrade to use it")


def explain(error: InputError | OSError) -> str:
    if isinstance(error, InputError) or not error.strerror:
        return str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    advice = "; free some space and run the same command again" if is_full else ""
    return f"{error.filename or 'output'}: {error.strerror}{advice}"
