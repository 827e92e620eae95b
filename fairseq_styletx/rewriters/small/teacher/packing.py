"""Reading a tree of sentences with a Hugging Face network, in one pass."""

from typing import Any

import torch
from torch import Tensor

from fairseq_styletx.data.prefixes import Prefixes
from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.hub import EXAMPLE

# More pieces in all than the 256 that some models' local attention spans.
PROBE_SENTENCES, PROBE_LENGTH = 32, 10
# Relative to a state's norm. Rounding in single precision stays far below it.
TOLERANCE = 1e-3


@torch.no_grad()
def read_tree(network: Any, tree: Prefixes) -> Tensor:
    """The (prefixes, dim) states. Only a mask and positions tell the sentences apart."""
    dtype = network.dtype
    [states] = network.eval()(
        input_ids=tree.tokens[None],
        position_ids=tree.depths()[None],
        attention_mask=(~tree.ancestors()).to(dtype)[None, None] * torch.finfo(dtype).min,
        use_cache=False,
    ).last_hidden_state
    return states


@torch.no_grad()
def check_packing(network: Any, name: str) -> None:
    """Refuse a network that recurrence, convolution or its own biases lead past the mask."""
    size = network.get_input_embeddings().num_embeddings
    chance = torch.Generator().manual_seed(0)
    pieces = torch.randint(size, (PROBE_SENTENCES, PROBE_LENGTH + 1), generator=chance)
    root = int(pieces[0, 0])
    pieces[:, 0] = root
    tree = Prefixes.of(pieces[:, 1:].tolist(), [0] * len(pieces), network.device, root)
    alone = network.eval()(input_ids=pieces[-1:].to(network.device), use_cache=False)
    [expected] = alone.last_hidden_state
    try:
        errors = (read_tree(network, tree)[tree.paths()[-1]] - expected).norm(dim=1)
        agrees = bool((errors <= TOLERANCE * expected.norm(dim=1)).all())
    except (ValueError, RuntimeError, TypeError, IndexError):
        agrees = False
    if not agrees:
        raise InputError(
            f"{name!r} cannot teach, as it misreads sentences that are packed together; give a "
            f"model with plain attention, like {EXAMPLE}"
        )
