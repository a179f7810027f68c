"""A factor graph, built a node at a time."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from pln_thrml.arrays import Bools, Floats, log
from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.formulas import Formula, Gate, Literal, Variable, variables_of
from pln_thrml.graph import FactorGraph, Factors, Table
from pln_thrml.knowledge.terms import Term

_FAN_IN = 3


class Builder:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.nodes: dict[Variable, int] = {}
        self.sizes: list[int] = []
        self.names: list[Term] = []
        self._gates: dict[Formula, Literal] = {}
        self._directed: list[Table] = []
        self._undirected: list[Table] = []
        self._steps: list[tuple[int, int, float, float]] = []

    def node(self, variable: Variable) -> int:
        if (node := self.nodes.get(variable)) is None:
            node = self.nodes[variable] = len(self.sizes)
            self.sizes.append(self._catalogue.size(variable))
            self.names.append(variable)
        return node

    def helper(self, role: str, size: int = 2) -> Variable:
        """A new variable that no statement names."""
        variable = role, len(self.sizes), "thrml-helper"
        self.sizes[self.node(variable)] = size
        self.names[-1] = variable[:2]
        return variable

    def step(self, parent: Variable, child: Variable, if_false: float, if_true: float) -> None:
        """A spin given one other. Most links are such, so they skip the cost of an array each."""
        self._steps.append((self.node(parent), self.node(child), if_false, if_true))

    def conditional(self, family: Sequence[Variable], probabilities: Floats) -> None:
        """P(last variable | the others), with an axis for each."""
        self._directed.append(Table([*map(self.node, family)], log(probabilities)[None]))

    def factor(self, scope: Sequence[Variable], log_potentials: Floats) -> None:
        self._undirected.append(Table([*map(self.node, scope)], log_potentials[None]))

    def shape(self, variables: Sequence[Variable]) -> list[int]:
        return [self.sizes[self.node(variable)] for variable in variables]

    def truth_tables(self, formulas: Sequence[Formula], variables: Sequence[Variable]) -> Bools:
        """Whether each formula holds in each state: axis 0, and then one for each variable."""
        shape = self.shape(variables)
        values = dict(zip(variables, np.indices(shape, sparse=True), strict=True))

        def holds(formula: Formula) -> Bools:
            if isinstance(formula, Literal):
                found: Bools = (values[formula.variable] == formula.value) == formula.positive
                return found
            return reduce(
                np.logical_or if formula.is_or else np.logical_and, map(holds, formula.parts)
            )

        tables = np.empty((len(formulas), *shape), bool)
        for index, formula in enumerate(formulas):
            tables[index] = holds(formula)
        return tables

    def outcome(self, formula: Formula) -> tuple[int, int]:
        """The node and the value that mean that the formula holds."""
        if isinstance(formula, Literal) and formula.positive:
            return self.node(formula.variable), formula.value
        variable, value, positive = self.spin(formula)
        return self.node(variable), value if positive else 1 - value

    def spin(self, formula: Formula) -> Literal:
        """A literal of one spin that is true when the formula is. Wide gates become chains."""
        if isinstance(formula, Literal) and self.shape([formula.variable]) == [2]:
            return formula
        if formula not in self._gates:
            if isinstance(formula, Literal):
                self._gates[formula] = self._gate(formula)
            else:
                result, *rest = [
                    p if isinstance(p, Literal) else self.spin(p) for p in formula.parts
                ]
                for start in range(0, max(len(rest), 1), _FAN_IN - 1):
                    parts = map(self.spin, [result, *rest[start : start + _FAN_IN - 1]])
                    result = self._gate(Gate(formula.is_or, tuple(parts)))
                self._gates[formula] = result
        return self._gates[formula]

    def _gate(self, formula: Formula) -> Literal:
        inputs, output = variables_of(formula), self.helper("gate")
        (holds,) = self.truth_tables([formula], inputs)
        self.conditional([*inputs, output], np.stack([~holds, holds], axis=-1).astype(float))
        return Literal(output)

    def graph(self, clamped: dict[int, int]) -> FactorGraph:
        factors = Factors.gather(self._directed, directed=True) + Factors.gather(self._undirected)
        if self._steps:
            steps = np.array(self._steps)
            factors.append(Factors.conditional(steps[:, :2], steps[:, 2:]))
        return FactorGraph(len(self.sizes), factors, clamped, self.names)
