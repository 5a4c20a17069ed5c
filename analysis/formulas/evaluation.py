"""The value of an expression for each lemma."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .functions import FUNCTIONS, LEARNERS, WITH_NA_RM
from .syntax import Node
from .values import OPERATORS, Array, Column, Data, Factor, Value, numbers


@dataclass
class Evaluator:
    """Computes expressions, and keeps to the centres and breaks of its first lemmas."""

    first_arguments: dict[Node, dict[str, Value]] = field(default_factory=dict)

    @np.errstate(all="ignore")
    def column(self, node: Node, data: Data) -> Column:
        value = self._value(node, data)
        if not isinstance(value, np.ndarray | Factor):
            raise node.error("This has one value for all the lemmas.")
        return value

    def numbers(self, node: Node, data: Data, what: str) -> Array:
        try:
            return numbers(self.column(node, data))
        except ValueError:
            raise node.error(f"{what} must be a number for each lemma.") from None

    def _value(self, node: Node, data: Data) -> Any:
        if node.kind == "constant":
            return node.value
        if node.kind == "variable":
            return data[node.name]
        values = [self._value(child, data) for child in node.children]
        try:
            return self._apply(node, values)
        except ValueError as error:
            raise node.error(f"This cannot be computed: {error}.") from None

    def _apply(self, node: Node, values: list[Value]) -> Any:
        if node.is_operator("||", "~"):
            raise ValueError("write | for 'or', and ! for 'not'")
        if node.kind == "operator":
            return OPERATORS[node.name, len(values)](*values)
        name = WITH_NA_RM.get(node.name, node.name) if node.na_rm else node.name
        if not node.parameters:
            return FUNCTIONS[name](*values)
        arguments = dict(zip(node.parameters, values, strict=True))
        if name not in LEARNERS:
            return FUNCTIONS[name](**arguments)
        transform = LEARNERS[name](**self.first_arguments.setdefault(node, arguments))
        return transform(values[0])
