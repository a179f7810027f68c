"""Orders in which to sum nodes out, found from the structure alone."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Width:
    """How large the tables of an elimination may grow."""

    neighbours: int
    """Counted in nodes: a node of four values is worth two."""
    entries: int


def elimination_order(
    nodes: Iterable[int],
    scopes: Iterable[Sequence[int]],
    values: Sequence[int],
    width: Width,
    last: Sequence[int] = (),
) -> dict[int, set[int]]:
    """Map nodes, in a greedy min-fill order, to their neighbours at the time of elimination.

    Those in `last` come after the others and in that order, as far as the width allows. Spins
    that cannot be eliminated within `width` are left out.
    """
    turns = {node: turn for turn, node in enumerate(last, 1)}
    neighbours: dict[int, set[int]] = {node: set() for node in nodes}
    for scope in scopes:
        for node in scope:
            neighbours[node].update(scope)
    for node, around in neighbours.items():
        around.discard(node)

    costs: dict[int, tuple[int, int, int, int]] = {}
    queue: list[tuple[int, int, int, int]] = []

    def rank(node: int) -> None:
        around = neighbours[node]
        degree = len(around)
        rows = math.prod([values[other] for other in around]) if degree <= width.neighbours else 0
        if not 0 < rows <= 2**width.neighbours:
            costs.pop(node, None)
            return
        joined = sum([len(around & neighbours[other]) for other in around]) if degree > 1 else 0
        costs[node] = (turns.get(node, 0), degree * (degree - 1) - joined, rows, node)
        heapq.heappush(queue, costs[node])

    for node in neighbours:
        rank(node)
    order: dict[int, set[int]] = {}
    entries = 0
    while queue:
        _, _, rows, node = cost = heapq.heappop(queue)
        if costs.get(node) != cost:
            continue
        if (entries := entries + rows * (values[node] - 1)) > width.entries:
            break
        del costs[node]
        order[node] = around = neighbours.pop(node)
        for other in around:
            neighbours[other] |= around
            neighbours[other] -= {node, other}
        for other in around:
            rank(other)
    return order
