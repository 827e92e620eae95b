"""Classes of characters, for use in patterns, and those that cannot be encoded."""

# Scripts that put no space between words, as the inside of a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ー"
# The same with their punctuation.
UNSPACED_TEXT = rf"{UNSPACED}\u3001-\u303f\uff01-\uff65"
# A character of a word in any other script.
WORD_CHARACTER = rf"(?:(?![{UNSPACED}])[\w'])"


def encodable(text: str) -> str:
    """A lone surrogate, which cannot be printed or tokenised, becomes one other character."""
    return text.encode(errors="replace").decode()
