"""Where things are in the clone."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
# A small run on the tutorial's kind of raw text, as the first release saved it.
FIRST_FORMAT_RUN = FIXTURES / "run_format_1"
