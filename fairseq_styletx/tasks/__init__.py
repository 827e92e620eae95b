"""Which data a stage trains on, and when it is regenerated. Importing this registers everything."""

from fairseq.tasks import import_tasks

from fairseq_styletx import compat, criterions

# `--user-dir` imports only tasks and models, so the other registered components are loaded here.
from fairseq_styletx.models import optim
from fairseq_styletx.tasks.parts import data_parallel
from fairseq_styletx.tasks.patches import stock_commands

__all__ = ["criterions", "optim"]

# fairseq itself does this only for a package that nothing has imported yet.
import_tasks(__path__[0], __name__)
compat.adapt_fairseq()
data_parallel.reduce_only_what_trains()
stock_commands.mend()
