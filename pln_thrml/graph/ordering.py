"""Orders in which to sum nodes out, found from the structure alone.

Summing out a node joins all its neighbours, and needs a table over it and them. A good order keeps
those tables small.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Neighbours: TypeAlias = dict[int, set[int]]
Order: TypeAlias = dict[int, set[int]]
"""The nodes in the order of elimination, each with its neighbours at that time."""
Score: TypeAlias = Callable[[Neighbours, int], float]
"""Of the nodes that could be summed out next, the one with the lowest score is."""


@dataclass(frozen=True)
class Width:
    """How large the tables of an elimination may grow."""

    neighbours: int
    """Counted in spins: a node of four values is worth two."""
    entries: int
    """In all tables together."""


def elimination_order(
    nodes: Iterable[int],
    scopes: Iterable[Sequence[int]],
    values: Sequence[int],
    width: Width,
    last: Sequence[int] = (),
) -> Order:
    """A greedy order that adds the fewest edges at each step.

    Those in `last` come after the others and in that order, as far as the width allows. Nodes
    that cannot be eliminated within `width` are left out.
    """
    turns = {node: turn for turn, node in enumerate(last, 1)}

    def score(neighbours: Neighbours, node: int) -> float:
        return turns.get(node, 0) * width.neighbours**2 + added_edges(neighbours, node)

    return eliminate_greedily(neighbours_in(nodes, scopes), values, width, score)


def neighbours_in(nodes: Iterable[int], scopes: Iterable[Sequence[int]]) -> Neighbours:
    """For each node, the others that share a scope with it."""
    neighbours: Neighbours = {node: set() for node in nodes}
    for scope in scopes:
        for node in scope:
            neighbours[node].update(scope)
    for node, around in neighbours.items():
        around.discard(node)
    return neighbours


def added_edges(neighbours: Neighbours, node: int) -> int:
    """The pairs of a node's neighbours that are not yet joined."""
    around = neighbours[node]
    if len(around) < 2:
        return 0
    joined = sum([len(around & neighbours[other]) for other in around])
    return (len(around) * (len(around) - 1) - joined) // 2


def eliminate_greedily(
    neighbours: Neighbours, values: Sequence[int], width: Width, score: Score | None = None
) -> Order:
    """Take nodes out of `neighbours` while `width` allows. Ties go to the smallest table."""
    ranks: dict[int, tuple[float, int, int]] = {}
    queue: list[tuple[float, int, int]] = []
    most_rows = 2**width.neighbours

    def rank(node: int) -> None:
        around = neighbours[node]
        if len(around) <= width.neighbours:
            rows = math.prod([values[other] for other in around])
            if rows <= most_rows:
                ranks[node] = (score(neighbours, node) if score else 0, rows, node)
                return heapq.heappush(queue, ranks[node])
        ranks.pop(node, None)
        return None

    for node in neighbours:
        rank(node)
    order: Order = {}
    entries = 0
    while queue:
        _, rows, node = best = heapq.heappop(queue)
        if ranks.get(node) != best:
            continue
        entries += rows * values[node]
        if entries > width.entries:
            break
        del ranks[node]
        order[node] = around = neighbours.pop(node)
        for other in around:
            neighbours[other] |= around
            neighbours[other] -= {node, other}
        for other in around:
            rank(other)
    return order


def count_entries(order: Order, values: Sequence[int]) -> int:
    """Of all the tables that an order needs, which is what it costs in time and memory."""
    return sum(
        [math.prod([values[other] for other in order[node]]) * values[node] for node in order]
    )


def separators_of(order: Order) -> dict[int, tuple[int, ...]]:
    """Each node's neighbours, with those that are summed out soonest first."""
    position = {node: index for index, node in enumerate(order)}
    return {
        node: tuple(sorted(around, key=lambda other: position.get(other, len(order) + other)))
        for node, around in order.items()
    }
