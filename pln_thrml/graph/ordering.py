"""Orders in which to sum spins out, found from the structure alone."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Width:
    """How large the tables of an elimination may grow."""

    neighbours: int
    """Counted in spins: a node of four values is worth two."""
    entries: int


def elimination_order(
    spins: Iterable[int],
    scopes: Iterable[Sequence[int]],
    values: Sequence[int],
    width: Width,
    last: Sequence[int] = (),
) -> dict[int, set[int]]:
    """Map spins, in a greedy min-fill order, to their neighbours at the time of elimination.

    Those in `last` come after the others and in that order, as far as the width allows. Spins
    that cannot be eliminated within `width` are left out.
    """
    turns = {spin: turn for turn, spin in enumerate(last, 1)}
    neighbours: dict[int, set[int]] = {spin: set() for spin in spins}
    for scope in scopes:
        for spin in scope:
            neighbours[spin].update(scope)
    for spin, around in neighbours.items():
        around.discard(spin)

    costs: dict[int, tuple[int, int, int, int]] = {}
    queue: list[tuple[int, int, int, int]] = []

    def rank(spin: int) -> None:
        around = neighbours[spin]
        degree = len(around)
        rows = math.prod([values[other] for other in around]) if degree <= width.neighbours else 0
        if not 0 < rows <= 2**width.neighbours:
            costs.pop(spin, None)
            return
        joined = sum([len(around & neighbours[other]) for other in around]) if degree > 1 else 0
        costs[spin] = (turns.get(spin, 0), degree * (degree - 1) - joined, rows, spin)
        heapq.heappush(queue, costs[spin])

    for spin in neighbours:
        rank(spin)
    order: dict[int, set[int]] = {}
    entries = 0
    while queue:
        _, _, rows, spin = cost = heapq.heappop(queue)
        if costs.get(spin) != cost:
            continue
        if (entries := entries + rows * (values[spin] - 1)) > width.entries:
            break
        del costs[spin]
        order[spin] = around = neighbours.pop(spin)
        for other in around:
            neighbours[other] |= around
            neighbours[other] -= {spin, other}
        for other in around:
            rank(other)
    return order
