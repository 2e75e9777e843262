"""Builds an ONNX graph one operator at a time, with names that no input's name can clash with."""

from collections.abc import Iterable
from typing import Any, NewType

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, NodeProto, OperatorSetIdProto, TensorProto, ValueInfoProto, helper, numpy_helper

from honam.errors import InputError

Tensor = NewType("Tensor", str)
"""The name of a value in the graph."""

ML_DOMAIN = "ai.onnx.ml"
ROWS = "N"


class Graph:
    """Inputs keep their names. Every other tensor gives way to them."""

    def __init__(self, input_names: Iterable[str]) -> None:
        self._taken = set(input_names)
        if "" in self._taken:
            raise InputError("invalid_schema", "ONNX cannot have an input with no name. Name the column, and retrain.")
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self.output_names: dict[str, str] = {}
        """From each output's usual name to the one that it has in this graph."""

    def input(self, name: str, element_type: int) -> Tensor:
        """[rows]. None has a default, since ONNX Runtime for Java refuses to be sent an input that has one."""
        self._inputs.append(helper.make_tensor_value_info(name, element_type, [ROWS]))
        return Tensor(name)

    def output(self, name: str, tensor: Tensor, element_type: int = TensorProto.DOUBLE, *widths: int) -> None:
        """[rows, *widths]"""
        self.output_names[name] = self._free_name(name, prefix="output.")
        self._nodes.append(helper.make_node("Identity", [tensor], [self.output_names[name]]))
        self._outputs.append(helper.make_tensor_value_info(self.output_names[name], element_type, [ROWS, *widths]))

    def constant(self, value: ArrayLike) -> Tensor:
        """Python's floats become doubles, and its ints 64-bit integers."""
        name = self._free_name(f"constant_{len(self._constants)}")
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return Tensor(name)

    def op(self, operator: str, *operands: Tensor | ArrayLike, outputs: int = 1, **attributes: Any) -> Tensor:
        """Add a node, and return the first of its `outputs`. An operand that is not a tensor becomes a constant."""
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        name = self._free_name(f"{operator}_{len(self._nodes)}")
        others = [self._free_name(f"{name}_{number}") for number in range(1, outputs)]
        self._nodes.append(helper.make_node(operator, inputs, [name, *others], name=name, **attributes))
        return Tensor(name)

    def is_nan(self, tensor: Tensor) -> Tensor:
        # Older releases of ONNX Runtime have no IsNaN for doubles.
        return self.op("Not", self.op("Equal", tensor, tensor))

    def opsets(self) -> list[OperatorSetIdProto]:
        """As old as the operators allow, so that old runtimes load the file."""
        has_patterns = any(node.op_type == "RegexFullMatch" for node in self._nodes)
        return [helper.make_opsetid("", 20 if has_patterns else 13), helper.make_opsetid(ML_DOMAIN, 2)]

    def finish(self, name: str) -> GraphProto:
        return helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)

    def _free_name(self, name: str, prefix: str = "_") -> str:
        while name in self._taken:
            name = prefix + name
        self._taken.add(name)
        return name
