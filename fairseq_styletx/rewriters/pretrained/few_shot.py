"""The prompt for a style: an instruction, and examples as the earlier turns of a chat."""

from typing import NamedTuple

from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.storage.described import DescribedPrompt
from fairseq_styletx.storage.style import Style
from fairseq_styletx.text.overlap import dropped_words

# Fewer pairs than this do not show what rewriting is, so they follow those of other styles.
ENOUGH_PAIRS = 5
# Memory and time grow with the examples: these take about 450 MB, and a minute on two cores.
MOST_SHOWN_CHARACTERS = 10_000
# The novelty of a style that keeps four words in five.
LIGHT_EDITS = 3.0
MOST_NAMED_WORDS = 25


class FewShot(NamedTuple):
    """`prefix` is read once, and `opening` stands between it and each text."""

    prefix: list[int]
    opening: list[int]


def label_of(goal: Style) -> str:
    """What each turn asks for. A style with enough pairs has its instruction before them all."""
    return goal.name if len(goal.pairs) >= ENOUGH_PAIRS else goal.description


def refuse_too_long(goal: Style) -> None:
    texts = [*goal.samples, *goal.samples, *(text for pair in goal.pairs for text in pair)]
    if (size := sum(map(len, texts)) + len(goal.pairs) * len(goal.name)) > MOST_SHOWN_CHARACTERS:
        raise InputError(
            f"the examples come to {size:,} characters as pairs, and the model reads "
            f"{MOST_SHOWN_CHARACTERS:,}; give fewer or shorter ones"
        )


def _for_pairs(goal: Style, general: DescribedPrompt) -> str:
    """A few light edits are easily overlooked, so the model is told what they take out."""
    words = [word for word, _ in dropped_words(goal.pairs).most_common(MOST_NAMED_WORDS)]
    if words and goal.novelty >= LIGHT_EDITS:
        return general.for_edits.replace("{}", ", ".join(words))
    return general.for_pairs


def few_shot(prompts: Prompts, goal: Style, general: DescribedPrompt | None) -> FewShot:
    """All styles that are only described share one prefix."""
    label, instruction = label_of(goal), goal.instruction
    examples = [[label, *pair] for pair in goal.pairs]
    if general and len(examples) < ENOUGH_PAIRS:
        instruction, examples = general.instruction, [*general.examples, *examples]
    elif general:
        instruction = instruction or _for_pairs(goal, general)
    prefix, opening = prompts.prefix(instruction, examples), prompts.opening(label)
    return FewShot(prefix + opening, []) if goal.pairs else FewShot(prefix, opening)


def question(prompts: Prompts, request: Request, goal: Style) -> list[int]:
    """From where a source goes. The passages before it are earlier turns of the chat."""
    label = label_of(goal)
    earlier = prompts.turns([[label, *pair] for pair in request.context if pair[1]])
    opening = prompts.opening(label)
    return [*earlier, *opening, *prompts.turn(request.text, label)][len(opening) :]
