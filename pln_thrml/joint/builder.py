"""A factor graph, built a node at a time."""

from collections.abc import Mapping, Sequence

import numpy as np

from pln_thrml.arrays import Bools, Floats, log
from pln_thrml.graph import FactorGraph, Factors
from pln_thrml.graph.mechanisms import Mechanism
from pln_thrml.joint.formulas import Formula, Gate, Literal, Variable, variables_of
from pln_thrml.joint.reading import is_choice
from pln_thrml.knowledge.terms import Term

_FAN_IN = 3

_Tables = dict[tuple[int, ...], tuple[list[list[int]], list[Floats]]]
"""For each shape, the scopes and the tables that have it."""


class Builder:
    def __init__(self, sizes: Mapping[Variable, int]) -> None:
        """Start with a node for each variable, in order."""
        self.nodes = {variable: node for node, variable in enumerate(sizes)}
        self.sizes = list(sizes.values())
        self.mechanisms: list[Mechanism] = []
        self._names: list[Term] = [
            ("choice", node) if type(variable) is tuple and is_choice(variable) else variable
            for variable, node in self.nodes.items()
        ]
        self._gates: dict[Formula, Literal] = {}
        self._directed: _Tables = {}
        self._undirected: _Tables = {}
        self._roots: list[tuple[float, ...]] = []
        self._steps: list[tuple[float, ...]] = []

    def helper(self, role: str, size: int = 2) -> Variable:
        """A new variable that no statement names."""
        node = len(self.sizes)
        self.nodes[variable := (role, node, "thrml-helper")] = node
        self.sizes.append(size)
        self._names.append((role, node))
        return variable

    def root(self, variable: Variable, chances: Sequence[float]) -> None:
        if len(chances) == 2:
            self._roots.append((self.nodes[variable], *chances))
        else:
            self.conditional([variable], np.array(chances))

    def step(self, parent: Variable, child: Variable, *table: float) -> None:
        """A spin given one other. Most links are such, so they skip the cost of an array each."""
        self._steps.append((self.nodes[parent], self.nodes[child], *table))

    def conditional(self, family: Sequence[Variable], probabilities: Floats) -> None:
        """P(last variable | the others), with an axis for each."""
        self._add(self._directed, family, probabilities)

    def factor(self, scope: Sequence[Variable], log_potentials: Floats) -> None:
        self._add(self._undirected, scope, log_potentials)

    def shape(self, variables: Sequence[Variable]) -> tuple[int, ...]:
        return tuple([self.sizes[self.nodes[variable]] for variable in variables])

    def outcome(self, formula: Formula) -> tuple[int, int]:
        """The node and the value that mean that the formula holds."""
        if isinstance(formula, Literal) and formula.positive:
            return self.nodes[formula.variable], formula.value
        variable, value, positive = self.spin(formula)
        return self.nodes[variable], value if positive else 1 - value

    def spin(self, formula: Formula) -> Literal:
        """A literal of one spin that is true when the formula is. Wide gates become chains."""
        if isinstance(formula, Literal) and self.sizes[self.nodes[formula.variable]] == 2:
            return formula
        if formula not in self._gates:
            if isinstance(formula, Literal) or not formula.parts:
                self._gates[formula] = self._gate(formula)
            else:
                result, *rest = map(self.spin, formula.parts)
                for start in range(0, len(rest), _FAN_IN - 1):
                    result = self._gate(Gate(formula.is_or, (result, *rest[start:][: _FAN_IN - 1])))
                self._gates[formula] = result
        return self._gates[formula]

    def graph(self, clamped: Mapping[int, int]) -> FactorGraph:
        factors = []
        for rows, arity in (self._roots, 1), (self._steps, 2):
            if rows:
                table = np.array(rows)
                factors.append(
                    Factors(table[:, :arity].astype(np.int32), log(table[None, :, arity:]), True)
                )
        for groups, is_directed in (self._directed, True), (self._undirected, False):
            for shape, (scopes, tables) in groups.items():
                values = np.array(tables).reshape(1, len(scopes), -1)
                logs = log(values) if is_directed else values
                factors.append(Factors(np.array(scopes, np.int32), logs, is_directed, shape))
        return FactorGraph(len(self.sizes), factors, clamped, self._names)

    def _add(self, groups: _Tables, scope: Sequence[Variable], table: Floats) -> None:
        scopes, tables = groups.setdefault(table.shape, ([], []))
        scopes.append([self.nodes[variable] for variable in scope])
        tables.append(table)

    def _gate(self, formula: Formula) -> Literal:
        inputs, output = variables_of(formula), self.helper("gate")
        holds = truth_table(formula, inputs, self.shape(inputs))
        self.conditional([*inputs, output], np.stack([~holds, holds], axis=-1).astype(float))
        return Literal(output)


def truth_table(formula: Formula, variables: Sequence[Variable], shape: Sequence[int]) -> Bools:
    """Whether a formula holds in each state, with an axis for each variable."""
    values = dict(zip(variables, np.indices(shape, sparse=True), strict=True))

    def holds(part: Formula) -> Bools:
        if isinstance(part, Literal):
            matches: Bools = (values[part.variable] == part.value) == part.positive
            return matches
        found = np.array(not part.is_or)
        for inner in part.parts:
            found = found | holds(inner) if part.is_or else found & holds(inner)
        return found

    return np.broadcast_to(holds(formula), shape)
