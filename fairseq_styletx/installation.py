"""What the light install, `fairseq-styletx-lite`, lacks."""

from importlib.util import find_spec

from fairseq_styletx.errors import InputError

GET_FULL = "pip uninstall fairseq-styletx-lite && pip install uv && uv pip install ."


def is_full() -> bool:
    return all(map(find_spec, ["torch", "fairseq"]))


def require_full(what: str) -> None:
    if not is_full():
        raise InputError(f"{what} needs the full install; in a clone, run: {GET_FULL}")


def require_packages(what: str, *names: str) -> None:
    if not all(map(find_spec, names)):
        raise InputError(f"{what} needs more than the light install: pip install {' '.join(names)}")
