"""Writing a lesson as the files that `--task style_pairs` reads."""

import math
from collections.abc import Sequence
from pathlib import Path
from random import Random

from fairseq_styletx.backends.chat import cache
from fairseq_styletx.corpus.cleaning import sample
from fairseq_styletx.corpus.examples import Example, as_lines
from fairseq_styletx.corpus.prepared import write_prepared
from fairseq_styletx.errors import InputError
from fairseq_styletx.lessons import counting, noising, rehearsal
from fairseq_styletx.lessons.chatting import written_pairs
from fairseq_styletx.lessons.material import Lesson, Material
from fairseq_styletx.noise.phrases import PhraseNoise
from fairseq_styletx.runs import steering
from fairseq_styletx.runs.finding import find_adapter, find_model, styles_of
from fairseq_styletx.runs.layout import SUMMARY, UNPAIRED
from fairseq_styletx.runs.steering import Steering

MOST_REFINED = 40_000


def _of_texts(
    lesson: Lesson, known: Sequence[str], by_meaning: bool
) -> tuple[list[Example], dict[str, Steering]]:
    """A model that has all the styles already would only be spoilt by noise."""
    rng, texts, directions = Random(0), lesson.texts, lesson.directions
    if not (new := [direction for direction in directions if direction[1] not in known]):
        return noising.judged_texts(texts, directions, noising.MOST_PAIRS // 10, rng), {}
    noise = PhraseNoise(sample(texts, noising.MOST_SENTENCES // len(texts)), by_meaning)
    pairs = noising.noised_pairs(noise, new, rng)
    if not pairs:
        raise InputError(
            "no phrase of one style fits a sentence of another; give more texts, or some pairs"
        )
    judged = noising.judged_texts(texts, directions, round(noising.JUDGED_SHARE * len(pairs)), rng)
    return pairs + judged, {style: counting.steering_of_texts(noise, style) for _, style in new}


def write_lesson(
    material: Material,
    lesson: Lesson,
    folder: Path,
    by_meaning: bool = False,
    entailment_model: str = "",
    seconds: float = math.inf,
) -> list[str]:
    """Returns what was kept and dropped. The last two arguments are for a chat model's pairs."""
    start = material.start
    known = styles_of(find_model(start)) if start else []
    pairs, summary, files = lesson.pairs, lesson.summary, {}
    if material.chat:
        [texts], [direction] = lesson.texts.values(), lesson.directions
        replies = folder / cache.FILE_NAME
        pairs = written_pairs(material.chat, texts, direction, replies, entailment_model, seconds)
        summary = [*summary, *pairs.summary]
    elif lesson.texts:
        texts_by_style = sample(lesson.texts, MOST_REFINED // len(lesson.directions))
        files[UNPAIRED] = [
            Example(text, "", style, own_style=own)
            for own, style in lesson.directions
            for text in texts_by_style.get(own, [])
        ]
    if pairs:
        files |= {"train.jsonl": pairs.train, "valid.jsonl": pairs.valid}
        counted = {
            style: counting.steering_of_pairs([p for p in pairs.train if p.style == style])
            for style in lesson.styles
            if style not in known
        }
    else:
        assert lesson.corpus
        files["train.jsonl"], counted = _of_texts(lesson, known, by_meaning)
        files["valid.jsonl"] = noising.judged_texts(
            lesson.corpus.valid, lesson.directions, 200, Random(0)
        )
    if start:
        counted |= steering.load_steering(find_adapter(start))
        old = rehearsal.rehearsal_of(find_model(start), lesson.some_texts)
        # The task needs some, and where the model rewrote nothing there is nothing to lose.
        files[rehearsal.FILE_NAME] = old or files["train.jsonl"]
    contents = {name: as_lines(examples) for name, examples in files.items()}
    contents[steering.FILE_NAME] = steering.as_json(counted)
    contents[SUMMARY] = "".join(f"{line}\n" for line in summary).encode()
    write_prepared(folder, contents, material.source.path)
    return summary
