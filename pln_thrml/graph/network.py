"""A graph as a directed network, in which each node can be drawn given those before it.

Leaves keep their own directed tables. Other nodes get theirs by variable elimination, which is
only possible where the graph is narrow. What is left is the network's core.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.graph.elimination import eliminate
from pln_thrml.graph.factor_graph import FactorGraph, Structure, Table
from pln_thrml.graph.leaves import Place, peel_leaves
from pln_thrml.graph.ordering import Width, elimination_order, separators_of

NO_ELIMINATION = Width(neighbours=-1, entries=0)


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
    constraints: list[Place]
    """The factors that are not those of leaves."""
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


@lru_cache(maxsize=64)
def plan_network(structure: Structure, width: Width) -> Plan:
    """Plan a step for each leaf, and for each node that can be summed out within `width`."""
    values = structure.values.tolist()
    leaves, constraints, free, _ = peel_leaves(structure)
    firsts, sizes, offset = [], [], 0
    for nodes, shape, is_directed in structure.scopes():
        firsts.append(offset)
        sizes.append(math.prod(shape[:-1]) * (shape[-1] - 1))
        offset += len(nodes) * sizes[-1] * is_directed
    steps = [
        Step(scope[-1], tuple(scope[:-1]), firsts[group] + row * sizes[group])
        for (group, row), scope in leaves.items()
    ]
    separators = {}
    if width != NO_ELIMINATION:
        separators = separators_of(elimination_order(free, constraints.values(), values, width))
    for node, separator in separators.items():
        steps.append(Step(node, separator, offset))
        offset += math.prod([values[other] for other in separator]) * (values[node] - 1)
    core = [node for node in free if node not in separators]
    return Plan(values, steps[::-1], separators, list(constraints), core)


def eliminate_to_network(graph: FactorGraph, plan: Plan) -> Network:
    """Fill in a plan's tables.

    Raises:
        ImpossibleError: The clamped values have probability 0.
    """
    tables = graph.free_tables(plan.constraints, [*plan.separators, *plan.core])
    eliminated, core_tables = eliminate(tables, plan.separators)
    parts = []
    for group in graph.factors:
        if group.directed:
            rows = group.log_tables.reshape(*group.log_tables.shape[:2], -1, group.shape[-1])
            parts.append(_tails(np.exp(rows).swapaxes(2, 3), axis=2))
    parts += [_tails(conditional, axis=1) for conditional in eliminated]
    tails = np.empty((graph.batch, sum([part.shape[1] for part in parts])))
    start = 0
    for part in parts:
        tails[:, start : start + part.shape[1]] = part
        start += part.shape[1]
    return Network(plan, tails, graph.clamped, core_tables)


def _tails(probabilities: Floats, axis: int) -> Floats:
    above = probabilities[(slice(None),) * axis + (slice(1, None),)]
    if above.shape[axis] > 1:
        above = np.flip(np.flip(above, axis).cumsum(axis), axis)
    return above.reshape(len(above), -1)
