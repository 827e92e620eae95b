"""What the folder of a converted network holds."""

import hashlib
from pathlib import Path

from fairseq_styletx.errors import InputError

# Part of the folder's name, so a change to the graphs only needs this raised.
FORMAT_VERSION = 2
GRAPH, WEIGHTS, TOKENIZER = "network.onnx", "weights.bin", "tokenizer.json"
PREFIXES = "prefixes"
SAMPLES, SAMPLE_BYTES = 4096, 1024


class UnsupportedError(InputError):
    """The engine cannot run a model that torch may."""


def checksum(folder: Path) -> str:
    """Of the graph, and of samples from all over the weights, which take too long to read twice."""
    digest, size = hashlib.sha256((folder / GRAPH).read_bytes()), (folder / WEIGHTS).stat().st_size
    with (folder / WEIGHTS).open("rb", buffering=0) as weights:
        for place in range(0, size, max(size // SAMPLES, SAMPLE_BYTES)):
            weights.seek(place)
            digest.update(weights.read(SAMPLE_BYTES))
    return f"{size} {digest.hexdigest()}"
