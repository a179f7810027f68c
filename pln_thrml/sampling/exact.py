"""The `exact` back end: variable elimination, then one pass back for the marginals."""

from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import LimitError
from pln_thrml.graph import FactorGraph, Factors
from pln_thrml.graph.elimination import eliminate
from pln_thrml.graph.factor_graph import Structure
from pln_thrml.graph.leaves import Place, peel_leaves
from pln_thrml.graph.order_search import complete_order
from pln_thrml.graph.ordering import Width, neighbours_in, separators_of
from pln_thrml.sampling.interface import Estimate, Request

WIDTH = Width(neighbours=24, entries=2**28)
"""That is two gigabytes of tables, and a few seconds."""
_SMALL_TABLE = 4096
_DIGITS = 13


@dataclass(frozen=True, eq=False)
class Elimination:
    """How to find some marginals of every graph of one structure."""

    factors: list[Place]
    separators: dict[int, tuple[int, ...]]
    """The nodes to sum out, in order, each with the nodes that its table depends on."""
    readers: dict[int, list[int]]
    """For each node on the way to those that are wanted, the next ones on that way."""
    generations: list[tuple[int, list[int]]]
    """The tables of the wanted leaves, as a group and its rows. Parents come before children."""


def estimate(graph: FactorGraph, request: Request) -> Estimate:
    if not (elimination := plan_elimination(graph.structure, frozenset(request.spins), WIDTH)):
        raise LimitError(
            f"the graph is too wide for the exact back end, whose limits are {WIDTH.neighbours}"
            f" neighbours a spin and {WIDTH.entries:,} table entries; use the auto back end"
        )
    return solve(graph, request, elimination)


@lru_cache(maxsize=64)
def plan_elimination(
    structure: Structure, wanted: frozenset[int], width: Width, is_thorough: bool = True
) -> Elimination | None:
    """`None` if no order within `width` is found."""
    leaves, constraints, free, needed = peel_leaves(structure, wanted)
    neighbours = neighbours_in(free, constraints.values())
    order = complete_order(neighbours, structure.values.tolist(), width, is_thorough)
    if order is None:
        return None
    separators = separators_of(order)
    readers: dict[int, list[int]] = {node: [] for node in needed if node in separators}
    for node, separator in separators.items():
        if node in readers and separator:
            readers.setdefault(separator[0], []).append(node)
    return Elimination(list(constraints), separators, readers, _generations(leaves, needed))


def _generations(leaves: dict[Place, list[int]], needed: set[int]) -> list[tuple[int, list[int]]]:
    depths: dict[int, int] = {}
    rows: dict[tuple[int, int], list[int]] = {}
    for (group, row), scope in reversed(leaves.items()):
        if scope[-1] in needed:
            depths[scope[-1]] = depth = depths.get(scope[0], 0) + 1
            rows.setdefault((depth, group), []).append(row)
    return [(group, rows[depth, group]) for depth, group in sorted(rows)]


def solve(graph: FactorGraph, request: Request, elimination: Elimination) -> Estimate:
    """Raises `ImpossibleError` if the clamped values have probability 0."""
    nodes, values = request.outcomes()
    marginals = _marginals(graph, elimination)
    for group, rows in elimination.generations:
        _add_leaves(marginals, graph.factors[group], rows)
    probability = _without_rounding_noise(marginals[:, nodes, values])
    return Estimate(probability, np.zeros_like(probability), samples=0, method="exact")


def _marginals(graph: FactorGraph, elimination: Elimination) -> Floats:
    """P(x, S) = P(x | S)·P(S), where S lies within the table of its first node."""
    separators = elimination.separators
    conditionals, _ = eliminate(graph.free_tables(elimination.factors, separators), separators)
    marginals = np.zeros((graph.batch, graph.size, graph.values.max(initial=2)))
    for node, value in graph.clamped.items():
        marginals[:, node, int(value)] = 1
    of_separator: dict[int, Floats] = {}
    for node, separator in reversed(separators.items()):
        joint = conditionals.pop()
        if node not in elimination.readers:
            continue
        if separator:
            joint = joint * of_separator.pop(node)[:, None]
        marginals[:, node, : joint.shape[1]] = joint.reshape(*joint.shape[:2], -1).sum(axis=2)
        for reader in elimination.readers[node]:
            kept = separators[reader]
            axes = [axis for axis, other in enumerate(separator, 2) if other not in kept]
            of_separator[reader] = _summed(joint, axes)
    return marginals


def _add_leaves(marginals: Floats, factors: Factors, rows: list[int]) -> None:
    """P(leaf) = Σ P(parent)·P(leaf | parent), for many leaves at once."""
    nodes, values = factors.nodes[rows], factors.shape
    tables = np.exp(factors.log_tables[:, rows]).reshape(-1, len(rows), *values)
    if factors.arity == 2:
        tables = (marginals[:, nodes[:, 0], : values[0], None] * tables).sum(axis=2)
    marginals[:, nodes[:, -1], : values[-1]] = tables


def _summed(table: Floats, axes: list[int]) -> Floats:
    """NumPy is slow to sum over a short axis of a large table, and quick to add its slices."""
    if table.size <= _SMALL_TABLE:
        return table.sum(axis=tuple(axes)) if axes else table
    for gone, axis in enumerate(axes):
        table = reduce(np.add, np.moveaxis(table, axis - gone, 0))
    return table


def _without_rounding_noise(probabilities: Floats) -> Floats:
    """So that a stated 0.3 reads back as 0.3, and a stated 0.00001 as that."""
    scales = 10.0 ** (_DIGITS - np.ceil(np.log10(np.maximum(probabilities, 1e-290))))
    rounded: Floats = np.clip(np.round(probabilities * scales) / scales, 0.0, 1.0)
    return rounded
