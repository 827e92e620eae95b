"""Writing an ONNX graph, with its weights in a file beside it."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper

from fairseq_styletx.data.rounding import INPUT_ZERO, LARGEST, Rounded
from fairseq_styletx.rewriters.pretrained.onnx.layout import GRAPH, WEIGHTS

RUNTIME = "com.microsoft"
OPSET, IR_VERSION = 21, 10
# The runtime maps the file of weights into memory, a page at a time.
PAGE = 4096

# The name of a value in the graph, or a constant.
Value = str | np.ndarray | np.generic


def integers(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class Graph:
    def __init__(self, weights: BinaryIO) -> None:
        self._weights, self._graph = weights, onnx.GraphProto(name="network")
        self._names = map("v{}".format, count())
        self._small: dict[tuple[object, ...], str] = {}

    def input(self, name: str, kind: type, shape: Sequence[int | str]) -> str:
        self._graph.input.append(self._described(name, kind, shape))
        return name

    def output(self, name: str) -> None:
        self._graph.output.append(self._described(name, np.float32, None))

    @staticmethod
    def _described(name: str, kind: type, shape: Sequence[int | str] | None) -> Any:
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape
        )

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if array.nbytes > PAGE:
            return self._stored(array)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._small:
            self._small[key] = next(self._names)
            self._graph.initializer.append(numpy_helper.from_array(array, self._small[key]))
        return self._small[key]

    def _stored(self, array: np.ndarray) -> str:
        self._weights.write(bytes(-self._weights.tell() % PAGE))
        place = {"location": WEIGHTS, "offset": self._weights.tell(), "length": array.nbytes}
        self._weights.write(np.ascontiguousarray(array).data)
        tensor = self._graph.initializer.add(
            name=next(self._names),
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor.name

    def __call__(self, operator: str, *inputs: Value, name: str = "", **attributes: Any) -> str:
        name = name or next(self._names)
        self._add(operator, inputs, [name], attributes)
        return name

    def _add(
        self, operator: str, inputs: Sequence[Value], outputs: list[str], attributes: dict[str, Any]
    ) -> None:
        names = list(map(self._named, inputs))
        self._graph.node.append(helper.make_node(operator, names, outputs, **attributes))

    def split(self, value: str, *sizes: int, axis: int = -1) -> list[str]:
        return self.split_by(value, integers(*sizes), len(sizes), axis)

    def split_by(self, value: str, sizes: Value, count: int, axis: int = -1) -> list[str]:
        parts = [next(self._names) for _ in range(count)]
        self._add("Split", [value, sizes], parts, {"axis": axis})
        return parts

    def reshape(self, value: str, *shape: int) -> str:
        return self("Reshape", value, integers(*shape))

    def embed(self, tokens: str, table: np.ndarray) -> str:
        rows = self("Gather", table.astype(np.float16), tokens)
        return self("Cast", rows, to=onnx.TensorProto.FLOAT)

    def linear(self, value: str, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        """`value` is (tokens, inputs) and `weight` (outputs, inputs); both are rounded to bytes.

        Each token has its own scale, so that none depends on its batch.
        """
        width, (mixing, whole, scales) = weight.shape[1], Rounded.of(weight)
        mixed = self.reshape(
            self("MatMul", self.reshape(value, -1, len(mixing)), mixing), -1, width
        )
        largest = self("ReduceMax", self("Abs", mixed), integers(1))
        largest = self("Add", largest, np.float32(1e-12))
        step, zero = np.float32(1 / LARGEST), np.uint8(INPUT_ZERO)
        rounded = self("QuantizeLinear", self("Div", mixed, largest), step, zero)
        product = self("MatMulIntegerToFloat", rounded, whole.T, step, scales, zero, domain=RUNTIME)
        product = self("Mul", product, largest)
        return product if bias is None else self("Add", product, bias)

    def save(self, folder: Path) -> None:
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION)
        (folder / GRAPH).write_bytes(model.SerializeToString())
