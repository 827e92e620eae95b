"""Let fairseq 0.12.2 and hydra 1.0 be imported on Python 3.11 and later.

Both use dataclass instances as defaults of other dataclasses, which Python 3.11 refuses unless
they are hashable. The stock commands import fairseq before any plugin, so a `.pth` file loads this
module at start-up. It does nothing until one of the two packages is imported, and then gives a hash
to their dataclasses alone.
"""

from __future__ import annotations

import sys

_PACKAGES = ("fairseq", "hydra")
# pytest's own finder imports hydra without asking ours, but hydra imports omegaconf at once.
_TRIGGERS = (*_PACKAGES, "omegaconf")


def _hash_their_dataclasses() -> None:
    import dataclasses

    process_class = dataclasses._process_class  # type: ignore[attr-defined]

    def process_and_hash(cls: type, *args: object, **kwargs: object) -> type:
        cls = process_class(cls, *args, **kwargs)
        if cls.__module__.partition(".")[0] in _PACKAGES and cls.__hash__ is None:
            cls.__hash__ = object.__hash__
        return cls

    dataclasses._process_class = process_and_hash  # type: ignore[attr-defined]


class _ImportWatcher:
    """An import finder that finds nothing and only notices when the packages are first imported."""

    waiting = True

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self.waiting and name in _TRIGGERS:
            self.waiting = False
            _hash_their_dataclasses()


if sys.version_info >= (3, 11):
    sys.meta_path.insert(0, _ImportWatcher())
