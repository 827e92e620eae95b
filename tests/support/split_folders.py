"""Made-up sentences in GYAFC's published layout. None of that corpus is here."""

from itertools import product
from random import Random

from fairseq_styletx.formats.lines import write_lines

PEOPLE = ["sister", "uncle", "friend", "boss", "cousin", "niece", "father", "neighbour"]
DEEDS = ["call", "visit", "thank", "invite", "trust", "ask"]
TIMES = ["today", "tomorrow", "soon", "tonight", "again", "first", "later", "now"]
# Each style's usual wording, which is also the first reference's, and the other references'.
FRAMES = {
    "formal": ["You should {}.", "Please {}.", "You ought to {}.", "I advise you to {}."],
    "informal": ["u gotta {}, lol!", "just {}!", "go {}, ok?", "dude, {}!"],
}
# As in GYAFC, the held-out styles differ in number and are not each other's rewrites.
SIZES = {"tune": {"formal": 12, "informal": 15}, "test": {"formal": 16, "informal": 20}}
TRAINING_PAIRS = 40


def write_domain(folder):
    advice = [
        f"{deed} your {person} {time}" for deed, person, time in product(DEEDS, PEOPLE, TIMES)
    ]
    Random(0).shuffle(advice)
    for style, frames in FRAMES.items():
        write_lines(folder / "train" / style, map(frames[0].format, advice[:TRAINING_PAIRS]))
    for split, sizes in SIZES.items():
        for source, target in (("formal", "informal"), ("informal", "formal")):
            own = [advice.pop() for _ in range(sizes[source])]
            write_lines(folder / split / source, map(FRAMES[source][0].format, own))
            for number, frame in enumerate(FRAMES[target]):
                write_lines(folder / split / f"{target}.ref{number}", map(frame.format, own))
    write_lines(folder / "model_outputs/formal.rule_based", ["Not read."])
    return folder
