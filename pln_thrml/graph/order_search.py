"""The search for a complete elimination order, with effort in proportion to what it may save.

No one rule suits every graph. Taking the smallest table first is quick and serves small ones.
Adding the fewest edges suits networks of causes. Sweeping from one end to the other suits grids
and long bands, on which the greedy rules open many holes that then have to merge.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from pln_thrml.arrays import Ints
from pln_thrml.graph.ordering import (
    Neighbours,
    Order,
    Score,
    Width,
    added_edges,
    count_entries,
    eliminate_greedily,
)

_HARMLESS = 2  # summing out a node with so few neighbours never widens a graph that has loops
_ENTRIES_A_STEP = 4000  # the table entries that take as long as one step of a search
_RULES = 5  # after which come random restarts
_RESTARTS = 64
_NEAR_MISS = 3  # times the width: if no more nodes were left, a restart may succeed
_HOPELESS = 5  # times the width that is allowed


def complete_order(
    neighbours: Neighbours, values: Sequence[int], width: Width, is_thorough: bool = True
) -> Order | None:
    """An order of all nodes within `width`, if one is found. This uses up `neighbours`.

    Unless `is_thorough`, a graph that looks far too wide is given up at once.
    """
    harmless = replace(width, neighbours=min(_HARMLESS, width.neighbours))
    start = eliminate_greedily(neighbours, values, harmless)
    if not neighbours:
        return start
    width = replace(width, entries=width.entries - count_entries(start, values))
    if not is_thorough and _is_hopeless(neighbours, values, width):
        return None
    best, fewest_left = None, len(neighbours)
    for tries, score in enumerate(_scores(neighbours, width), 1):
        left = _copy(neighbours)
        order = eliminate_greedily(left, values, width, score)
        fewest_left = min(fewest_left, len(left))
        if not left:
            best, width = order, replace(width, entries=count_entries(order, values) - 1)
        is_not_worth_more = width.entries < _ENTRIES_A_STEP * tries * len(neighbours)
        is_far_off = fewest_left > _NEAR_MISS * width.neighbours
        if (best or tries >= _RULES) and (is_not_worth_more or is_far_off):
            break
    return None if best is None else start | best


def _scores(neighbours: Neighbours, width: Width) -> Iterator[Score | None]:
    yield None
    yield added_edges
    for sweep in _sweeps(neighbours, width):
        if _widest_front(neighbours, sweep) <= 2 * width.neighbours:
            yield _in_turn(sweep)
    rng = random.Random(0)
    for _ in range(_RESTARTS):
        yield lambda neighbours, node: added_edges(neighbours, node) * rng.uniform(1, 1.5)


def _in_turn(sweep: Ints) -> Score:
    turns = {node: turn for turn, node in enumerate(sweep.tolist())}
    return lambda _, node: turns[node]


def _sweeps(neighbours: Neighbours, width: Width) -> list[Ints]:
    """The nodes by their numbers, and level by level in both directions, with hubs last."""
    from scipy.sparse import coo_array, csgraph

    nodes = np.array(sorted(neighbours))
    edges = np.searchsorted(nodes, _edges(neighbours))
    degrees = np.bincount(edges[0], minlength=len(nodes))
    is_hub = degrees > max(width.neighbours, 3 * np.median(degrees))
    edges = edges[:, ~is_hub[edges].any(axis=0)].astype(np.int32)
    matrix = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(len(nodes), len(nodes)))
    levels = csgraph.reverse_cuthill_mckee(matrix.tocsr(), symmetric_mode=True)
    sweeps = levels[::-1], np.arange(len(nodes)), levels
    return [nodes[sweep[np.argsort(is_hub[sweep], kind="stable")]] for sweep in sweeps]


def _widest_front(neighbours: Neighbours, sweep: Ints) -> int:
    """The most nodes that a sweep has touched but not yet passed."""
    turns = np.zeros(sweep.max() + 1, int)
    turns[sweep] = np.arange(len(sweep))
    own, other = turns[_edges(neighbours)]
    touched = np.arange(len(sweep))
    np.minimum.at(touched, own, other)
    return int((np.bincount(touched, minlength=len(sweep)) - 1).cumsum().max())


def _is_hopeless(neighbours: Neighbours, values: Sequence[int], width: Width) -> bool:
    """Whether a very wide tangle is left when the loosely tied nodes are gone."""
    most = _HOPELESS * width.neighbours
    if len(neighbours) <= most:
        return False
    tangle = _copy(neighbours)
    eliminate_greedily(tangle, values, replace(width, neighbours=width.neighbours // 3))
    if len(tangle) <= most:
        return False
    return all(_widest_front(tangle, sweep) > most for sweep in _sweeps(tangle, width))


def _edges(neighbours: Neighbours) -> Ints:
    """Each in both directions, as two rows."""
    own = np.repeat(list(neighbours), list(map(len, neighbours.values())))
    return np.stack([own, np.fromiter(chain.from_iterable(neighbours.values()), int)])


def _copy(neighbours: Neighbours) -> Neighbours:
    return {node: set(around) for node, around in neighbours.items()}
