"""Colourings: sets of spins that share no factor, and so can be updated at once."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import rustworkx as rx

from pln_thrml.arrays import Ints
from pln_thrml.errors import PLNError

CLAMPED = -1


def colour(size: int, scopes: Sequence[Ints], clamped: Collection[int]) -> Ints:
    """A valid colour for each spin, with `CLAMPED` for those that are never updated."""
    fixed = np.isin(np.arange(size), list(clamped))
    pairs = _pairs(scopes)
    graph: rx.PyGraph[None, None] = rx.PyGraph(multigraph=False)
    graph.add_nodes_from([None] * size)
    graph.add_edges_from_no_data([(a, b) for a, b in pairs[~fixed[pairs].any(axis=1)].tolist()])
    found = rx.two_color(graph) or rx.graph_greedy_color(graph)
    colours = np.array([found[spin] for spin in range(size)], int)
    colours[fixed] = CLAMPED
    validate_colouring(colours, scopes)
    return colours


def validate_colouring(colours: Ints, scopes: Sequence[Ints]) -> None:
    """Refuse coupled spins of one colour, which thrml would sample wrongly and in silence."""
    pairs = _pairs(scopes)
    first, second = colours[pairs].T
    if (clashes := pairs[(first == second) & (first != CLAMPED)]).size:
        a, b = clashes[0]
        raise PLNError(f"spins {a} and {b} share a factor and a colour; put them in two blocks")


def _pairs(scopes: Sequence[Ints]) -> Ints:
    pairs = [spins[:, pair] for spins in scopes for pair in combinations(range(spins.shape[1]), 2)]
    return np.concatenate([np.empty((0, 2), np.int32), *pairs])
