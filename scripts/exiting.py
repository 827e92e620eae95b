"""Running a script so that a user's mistake ends in one line, as it does for `styletx`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import NoReturn

from fairseq_styletx.cli.main import run_politely


def run_and_exit(main: Callable[[], None]) -> NoReturn:
    sys.exit(run_politely(lambda _: main(), Namespace()))
