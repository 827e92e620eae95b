"""How near the engine comes to what this machine can multiply, and read from memory."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from fairseq_styletx.rewriters.pretrained.onnx.graph import IR_VERSION, OPSET
from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork
from fairseq_styletx.storage.resources import thread_count

# A product of this size fits a cache, and a table of so many floats does not.
SIZE, FLOATS = 1024, 2**28
READ_AT_ONCE = 192


def _fastest(work: Callable[[], object], turns: int) -> float:
    def seconds() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(seconds() for _ in range(turns))


def _int8_operations_per_second() -> float:
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["inputs", "weights"], ["outputs"])],
        "product",
        [helper.make_tensor_value_info("inputs", TensorProto.UINT8, [SIZE, SIZE])],
        [helper.make_tensor_value_info("outputs", TensorProto.INT32, [SIZE, SIZE])],
        [numpy_helper.from_array(np.ones((SIZE, SIZE), np.int8), "weights")],
    )
    opsets, options = [helper.make_opsetid("", OPSET)], onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    inputs = {"inputs": np.ones((SIZE, SIZE), np.uint8)}
    return 2 * SIZE**3 / _fastest(partial(session.run, None, inputs), 50)


def _bytes_per_second() -> float:
    table = np.ones((FLOATS // SIZE, SIZE), np.float32)
    return table.nbytes / _fastest(partial(np.dot, table, table[0]), 5)


def shares_of_peaks(network: EngineNetwork) -> dict[str, float]:
    """Reading many tokens is bound by arithmetic, and writing one by memory."""

    def read(texts: int, tokens: int) -> None:
        prompts = [[number] * tokens for number in range(texts)]
        network.for_one_thread().decoder(prompts, [[]] * texts, 1).choices()

    weights = sum(math.prod(shape) for own in network.products for shape in own.values())
    many, one = _fastest(partial(read, 8, READ_AT_ONCE // 8), 2), _fastest(partial(read, 1, 1), 5)
    return {
        "share_of_int8_peak": 2 * weights * READ_AT_ONCE / many / _int8_operations_per_second(),
        "share_of_memory_bandwidth": weights / one / _bytes_per_second(),
    }
