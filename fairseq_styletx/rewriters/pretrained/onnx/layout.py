"""What the folder of a converted network holds."""

from fairseq_styletx.errors import InputError

# Part of the folder's name, so a change to the graphs only needs this raised.
FORMAT_VERSION = 1
GRAPH, WEIGHTS, TOKENIZER, FACTS = "network.onnx", "weights.bin", "tokenizer.json", "facts.json"


class UnsupportedError(InputError):
    """The engine cannot run a model that torch may."""
