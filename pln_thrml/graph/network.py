"""A graph as a directed network, in which each node can be drawn given those before it.

Spins that nothing downstream constrains keep their own directed tables. The rest get theirs by
variable elimination, which is only possible where the graph is narrow.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats, Ints
from pln_thrml.graph.elimination import eliminate
from pln_thrml.graph.factor_graph import FactorGraph, Structure, Table, table_rows
from pln_thrml.graph.ordering import Width, elimination_order


class Step(NamedTuple):
    """Draw `node`. Its table starts at `offset`, and its last parent's value changes fastest."""

    node: int
    parents: tuple[int, ...]
    offset: int


@dataclass(frozen=True, eq=False)
class Plan:
    """How to direct every graph of one structure."""

    values: list[int]
    """How many values each node has."""
    steps: list[Step]
    separators: dict[int, tuple[int, ...]]
    """The nodes to sum out, in order."""
    constraints: list[tuple[int, int]]
    """The group and row of each factor that takes part in that."""
    core: list[int]
    """The free nodes that have no step, because the graph is too wide there."""


@dataclass(frozen=True, eq=False)
class Network:
    """A plan with its numbers."""

    plan: Plan
    tail_probabilities: Floats
    """For each member and step, P(value > k | parents) by k and then by the parents' values."""
    clamped: Mapping[int, int]
    core_tables: list[Table]
    """The distribution of the plan's core, with every other node summed out."""

    def table(self, step: Step) -> Floats:
        """A step's part of `tail_probabilities`, as `(batch, values − 1, rows)`."""
        values = self.plan.values
        shape = values[step.node] - 1, math.prod([values[parent] for parent in step.parents])
        return self.tail_probabilities[:, step.offset : step.offset + math.prod(shape)].reshape(
            -1, *shape
        )

    def draw(self, member: int, chains: int, rng: np.random.Generator) -> Ints:
        """Independent `(size, chains)` states of a network without a core, in NumPy."""
        values = self.plan.values
        states = np.zeros((len(values), chains), np.uint8)
        for node, value in self.clamped.items():
            states[node] = value
        for step in self.plan.steps:
            rows = table_rows(states[list(step.parents)], [values[p] for p in step.parents])
            states[step.node] = (rng.random(chains) < self.table(step)[member][:, rows]).sum(axis=0)
        return states


def eliminate_to_network(graph: FactorGraph, plan: Plan) -> Network:
    """Fill in a plan's tables.

    Raises:
        ImpossibleError: The clamped values have probability 0.
    """
    tables = [graph.factors[group].row(row).given(graph.clamped) for group, row in plan.constraints]
    eliminated, core_tables = eliminate(tables, plan.separators)
    parts = []
    for group in graph.factors:
        if group.directed:
            rows = group.log_tables.reshape(*group.log_tables.shape[:2], -1, group.shape[-1])
            parts.append(_exceeding(np.exp(rows).swapaxes(2, 3), axis=2))
    parts += [_exceeding(conditional, axis=1) for conditional in eliminated]
    tail_probabilities = np.empty((graph.batch, sum([part.shape[1] for part in parts])))
    start = 0
    for part in parts:
        tail_probabilities[:, start : (start := start + part.shape[1])] = part
    return Network(plan, tail_probabilities, graph.clamped, core_tables)


def _exceeding(probabilities: Floats, axis: int) -> Floats:
    above = probabilities[(slice(None),) * axis + (slice(1, None),)]
    if above.shape[axis] > 1:
        above = np.flip(np.flip(above, axis).cumsum(axis), axis)
    return above.reshape(len(above), -1)


@lru_cache(maxsize=64)
def plan_network(structure: Structure, width: Width, keep_direction: bool = True) -> Plan:
    """Plan the steps. Without `keep_direction`, every step comes from elimination."""
    values = structure.values.tolist()
    scopes: dict[tuple[int, int], list[int]] = {}
    offsets: dict[tuple[int, int], int] = {}
    offset = 0
    for index, (group, shape, directed) in enumerate(structure.scopes()):
        entries = math.prod(shape[:-1]) * (shape[-1] - 1)
        for row, scope in enumerate(group.tolist()):
            scopes[index, row] = scope
            if directed:
                offsets[index, row] = offset
                offset += entries

    steps = _peel_leaves(structure, scopes, offsets) if keep_direction else []
    fixed = {*structure.clamped, *[step.node for step in steps]}
    free = [node for node in range(structure.size) if node not in fixed]
    free_scopes = ([node for node in scope if node not in fixed] for scope in scopes.values())
    order = elimination_order(free, free_scopes, values, width)
    position = {node: index for index, node in enumerate(order)}
    separators = {
        node: tuple(sorted(around, key=lambda other: position.get(other, len(order) + other)))
        for node, around in order.items()
    }
    for node, separator in separators.items():
        steps.append(Step(node, separator, offset))
        offset += math.prod([values[other] for other in separator]) * (values[node] - 1)
    core = [node for node in free if node not in order]
    return Plan(values, steps[::-1], separators, list(scopes), core)


def _peel_leaves(
    structure: Structure,
    scopes: dict[tuple[int, int], list[int]],
    offsets: dict[tuple[int, int], int],
) -> list[Step]:
    """Remove from `scopes`, children first, the directed factors whose child is in no other."""
    uses = [0] * structure.size
    for scope in scopes.values():
        for node in scope:
            uses[node] += 1
    own = {scopes[factor][-1]: factor for factor in offsets}
    for node in structure.clamped:
        own.pop(node, None)
    leaves = [node for node in own if uses[node] == 1]
    steps = []
    while leaves:
        factor = own[leaves.pop()]
        *parents, child = scopes.pop(factor)
        steps.append(Step(child, tuple(parents), offsets[factor]))
        for parent in parents:
            uses[parent] -= 1
            if uses[parent] == 1 and parent in own:
                leaves.append(parent)
    return steps
