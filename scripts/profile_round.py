"""Given fairseq-train's arguments for the editor's back-translation, print as JSON the shares of
its last round that scoring took, and the arithmetic of training on a token."""

import json
import time
from collections import defaultdict
from typing import Any

from fairseq_cli.train import cli_main
from torch.utils.flop_counter import FlopCounterMode

from fairseq_styletx.criterions.reconstruction import RelevanceReconstructionCriterion
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.storage.pool import Pool
from fairseq_styletx.tasks.edit_back_translation import EditBackTranslationTask

WATCHED: dict[str, list[tuple[type, str]]] = {
    "round": [(EditBackTranslationTask, "make_pairs")],
    "reranking": [(Reranker, "rescore")],
    "forward_choice": [(EditBackTranslationTask, "most_fluent")],
    "pool": [(Pool, "refine"), (Pool, "save_round")],
    "loss": [(RelevanceReconstructionCriterion, "forward")],
}
# For each part, the start, end and arguments of its calls.
calls: defaultdict[str, list[tuple[float, float, Any]]] = defaultdict(list)


def watch(owner: type, name: str, part: str) -> None:
    original = getattr(owner, name)

    def timed(*arguments: Any) -> Any:
        started = time.monotonic()
        result = original(*arguments)
        calls[part].append((started, time.monotonic(), arguments))
        return result

    setattr(owner, name, timed)


def main() -> None:
    for part, methods in WATCHED.items():
        for owner, name in methods:
            watch(owner, name, part)
    cli_main()
    start, end = calls["round"][-1][0], calls["loss"][-1][1]
    shares = {
        f"{part}_share_of_round": sum(b - a for a, b, _ in calls[part] if a > start) / (end - start)
        for part in ("reranking", "pool", "forward_choice")
    }

    batches: list[Any] = [arguments for _, _, arguments in calls["loss"][-10:]]
    with FlopCounterMode(display=False) as counter:
        for criterion, model, sample in batches:
            criterion(model.train(), sample)[0].backward()
    flops = counter.get_total_flops() / sum(batch[2]["ntokens"] for batch in batches)
    print(json.dumps({**shares, "flops_per_token": flops}))


if __name__ == "__main__":
    main()
