"""Opening a converted network."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import onnxruntime
from tokenizers import Tokenizer

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.rewriters.pretrained.onnx.layout import GRAPH, TOKENIZER, checksum
from fairseq_styletx.storage.cache import FACTS
from fairseq_styletx.storage.resources import thread_count

ONLY_FATAL = 4


class Converted(NamedTuple):
    session: onnxruntime.InferenceSession
    tokenizer: Tokenizer
    facts: dict[str, Any]


def open_network(folder: Path) -> Converted:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Left to itself, the runtime would take, and pin itself to, every core there is.
    options.intra_op_num_threads, options.log_severity_level = thread_count(), ONLY_FATAL
    # The graphs are written as they should run, and shapes differ from call to call.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        facts = json.loads((folder / FACTS).read_bytes())
        if facts["checksum"] != checksum(folder):
            raise ValueError
        session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception:  # Neither library's errors have another base.
        raise DamagedModelError(f"{folder} is damaged; delete it, and it is made again") from None
    return Converted(session, tokenizer, facts)
