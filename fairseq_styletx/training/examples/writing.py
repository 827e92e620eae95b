"""Writing what a user gave as the files that `--task style_pairs` reads."""

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.data.noise.phrases import PhraseNoise
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.cleaning import sample
from fairseq_styletx.formats.corpus.examples import Example, as_lines
from fairseq_styletx.formats.corpus.prepared import write_prepared
from fairseq_styletx.rewriters.chat import cache
from fairseq_styletx.storage import steering
from fairseq_styletx.storage.finding import find_adapter, find_model, styles_of
from fairseq_styletx.storage.layout import SUMMARY, UNPAIRED
from fairseq_styletx.storage.steering import Steering
from fairseq_styletx.training.examples import counting, from_noise, rehearsal
from fairseq_styletx.training.examples.from_chat import written_by_chat
from fairseq_styletx.training.examples.from_ready import written_by_ready
from fairseq_styletx.training.inputs import TrainingData

MOST_REFINED = 40_000


def _of_texts(
    data: TrainingData, known: Sequence[str], by_meaning: bool
) -> tuple[list[Example], dict[str, Steering]]:
    """A model that has all the styles already would only be spoilt by noise."""
    rng, texts, directions = Random(0), data.texts, data.directions
    if not (new := [direction for direction in directions if direction[1] not in known]):
        return from_noise.judged_texts(texts, directions, from_noise.MOST_PAIRS // 10, rng), {}
    noise = PhraseNoise(sample(texts, from_noise.MOST_SENTENCES // len(texts)), by_meaning)
    pairs = from_noise.noised_pairs(noise, new, rng)
    if not pairs:
        raise InputError(
            "no phrase of one style fits a sentence of another; give more texts, or some pairs"
        )
    judged = from_noise.judged_texts(
        texts, directions, round(from_noise.JUDGED_SHARE * len(pairs)), rng
    )
    return pairs + judged, {style: counting.steering_of_texts(noise, style) for _, style in new}


def write_examples_folder(
    data: TrainingData,
    folder: Path,
    by_meaning: bool = False,
    entailment_model: str = "",
    seconds: float = math.inf,
) -> list[str]:
    """Returns what was kept and dropped. The last two arguments are for a model's pairs."""
    start = data.given.start
    known = styles_of(find_model(start)) if start else []
    pairs, summary, files = data.pairs, data.summary, {}
    if writer := data.given.writer:
        [texts], [direction], goal = data.texts.values(), data.directions, writer.style
        if writer.chat:
            replies = folder / cache.FILE_NAME
            written = written_by_chat(writer.chat, goal, texts, replies, entailment_model, seconds)
        else:
            written = written_by_ready(StyleTransfer.load(), goal, texts, folder, seconds)
        pairs = written.corpus(writer, direction, folder)
        summary = [*summary, *pairs.summary]
    elif data.texts:
        texts_by_style = sample(data.texts, MOST_REFINED // len(data.directions))
        files[UNPAIRED] = [
            Example(text, "", style, own_style=own)
            for own, style in data.directions
            for text in texts_by_style.get(own, [])
        ]
    if pairs:
        files |= {"train.jsonl": pairs.train, "valid.jsonl": pairs.valid}
        counted = {
            style: counting.steering_of_pairs([p for p in pairs.train if p.style == style])
            for style in data.styles
            if style not in known
        }
    else:
        assert data.corpus
        files["train.jsonl"], counted = _of_texts(data, known, by_meaning)
        files["valid.jsonl"] = from_noise.judged_texts(
            data.corpus.valid, data.directions, 200, Random(0)
        )
    if start:
        counted |= steering.load_steering(find_adapter(start))
        old = rehearsal.rehearsal_of(find_model(start), data.some_texts)
        # The task needs some, and where the model rewrote nothing there is nothing to lose.
        files[rehearsal.FILE_NAME] = old or files["train.jsonl"]
    contents = {name: as_lines(examples) for name, examples in files.items()}
    contents[steering.FILE_NAME] = steering.as_json(counted)
    contents[SUMMARY] = "".join(f"{line}\n" for line in summary).encode()
    write_prepared(folder, contents, data.given.source.path)
    return summary
