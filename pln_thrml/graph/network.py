"""A graph as a directed network, in which each spin can be drawn given those before it.

Spins that nothing downstream constrains keep their own directed tables. The rest get theirs by
variable elimination, which is only possible where the graph is narrow.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pln_thrml.arrays import Bools, Floats
from pln_thrml.graph.elimination import Table, eliminate
from pln_thrml.graph.factor_graph import FactorGraph, Structure, table_rows
from pln_thrml.graph.ordering import Width, elimination_order


@dataclass(frozen=True)
class Step:
    """Draw `spin`. Its table starts at `offset`, and its first parent is the highest bit."""

    spin: int
    parents: tuple[int, ...]
    offset: int


@dataclass(frozen=True, eq=False)
class Plan:
    """How to direct every graph of one structure."""

    size: int
    steps: list[Step]
    separators: dict[int, tuple[int, ...]]
    """The spins to sum out, in order."""
    constraints: list[tuple[int, int]]
    """The group and row of each factor that takes part in that."""
    core: list[int]
    """The free spins that have no step, because the graph is too wide there."""


@dataclass(frozen=True, eq=False)
class Network:
    """A plan with its numbers: `p_true[member, step.offset + parents' row]`."""

    plan: Plan
    p_true: Floats
    clamped: Mapping[int, bool]
    core_tables: list[Table]
    """The distribution of the plan's core, with every other spin summed out."""

    def draw(self, member: int, chains: int, rng: np.random.Generator) -> Bools:
        """Independent `(size, chains)` states by NumPy, to start thrml's stock chains from."""
        states = np.zeros((self.plan.size, chains), bool)
        for spin, value in self.clamped.items():
            states[spin] = value
        for step in self.plan.steps:
            rows = step.offset + table_rows(states[list(step.parents)])
            states[step.spin] = rng.random(chains) < self.p_true[member, rows]
        return states


def direct(graph: FactorGraph, plan: Plan) -> Network:
    """Fill in a plan's tables.

    Raises:
        ImpossibleError: The clamped values have probability 0.
    """
    tables = []
    for index, row in plan.constraints:
        group = graph.factors[index]
        values = group.log_tables[:, row].reshape(-1, *[2] * group.arity)
        tables.append(Table(group.spins[row].tolist(), values).given(graph.clamped))
    eliminated, core_tables = eliminate(tables, plan.separators)
    own = [np.exp(group.log_tables[..., 1::2]) for group in graph.factors if group.directed]
    parts = [part.reshape(len(part), -1) for part in own + eliminated]
    p_true = np.empty((graph.batch, sum([part.shape[1] for part in parts])))
    start = 0
    for part in parts:
        p_true[:, start : (start := start + part.shape[1])] = part
    return Network(plan, p_true, graph.clamped, core_tables)


@lru_cache(maxsize=64)
def plan_network(structure: Structure, width: Width, keep_direction: bool = True) -> Plan:
    """Plan the steps. Without `keep_direction`, every step comes from elimination."""
    structure.validate()
    scopes: dict[tuple[int, int], list[int]] = {}
    offsets: dict[tuple[int, int], int] = {}
    offset = 0
    for index, (group, directed) in enumerate(structure.scopes()):
        for row, scope in enumerate(group.tolist()):
            scopes[index, row] = scope
            if directed:
                offsets[index, row] = offset
                offset += 1 << len(scope) - 1

    steps = _peel_leaves(structure, scopes, offsets) if keep_direction else []
    fixed = structure.clamped | {step.spin for step in steps}
    free = [spin for spin in range(structure.size) if spin not in fixed]
    free_scopes = ([spin for spin in scope if spin not in fixed] for scope in scopes.values())
    order = elimination_order(free, free_scopes, width)
    position = {spin: index for index, spin in enumerate(order)}
    separators = {
        spin: tuple(sorted(around, key=lambda other: position.get(other, len(order) + other)))
        for spin, around in order.items()
    }
    for spin, separator in separators.items():
        steps.append(Step(spin, separator, offset))
        offset += 1 << len(separator)
    core = [spin for spin in free if spin not in order]
    return Plan(structure.size, steps[::-1], separators, list(scopes), core)


def _peel_leaves(
    structure: Structure,
    scopes: dict[tuple[int, int], list[int]],
    offsets: dict[tuple[int, int], int],
) -> list[Step]:
    """Remove from `scopes`, children first, the directed factors whose child is in no other."""
    uses = [0] * structure.size
    for scope in scopes.values():
        for spin in scope:
            uses[spin] += 1
    own = {scopes[factor][-1]: factor for factor in offsets}
    for spin in structure.clamped:
        own.pop(spin, None)
    leaves = [spin for spin in own if uses[spin] == 1]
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
