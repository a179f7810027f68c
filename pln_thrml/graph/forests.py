"""Splitting a graph's spins into forests, each of which can be drawn whole given the rest."""

import heapq
from collections.abc import Sequence
from itertools import cycle
from typing import TypeAlias

import numpy as np

from pln_thrml.graph.factor_graph import Table

Forest: TypeAlias = dict[int, int | None]
"""Each node's parent, with parents before their children."""

_STIFF = 6.0  # a log odds ratio


class Forests:
    """Within a forest no factor joins more than a spin and its parent."""

    def __init__(self, tables: Sequence[Table], values: Sequence[int]) -> None:
        """The tables must be finite. Of a batch, the first member counts."""
        self._values = values
        self.factors_of: dict[int, list[int]] = {}
        self._couplings: dict[int, dict[int, float]] = {}
        for index, table in enumerate(tables):
            logs = table.values[0]
            for axis, spin in enumerate(table.nodes):
                self.factors_of.setdefault(spin, []).append(index)
                around, effect = self._couplings.setdefault(spin, {}), np.diff(logs, axis=axis)
                for earlier, other in enumerate(table.nodes[:axis]):
                    strength = around.get(other, 0) + float(
                        abs(np.diff(effect, axis=earlier)).max()
                    )
                    around[other] = self._couplings[other][spin] = strength

    def partition(self, rng: np.random.Generator) -> list[Forest]:
        """Random forests that hold every node once, grown along the strongest couplings."""
        left = [int(spin) for spin in rng.permutation(list(self.factors_of))]
        forests: list[Forest] = [{spin: None} for spin in left if self._values[spin] > 2]
        left = [spin for spin in left if self._values[spin] == 2]
        while left:
            forests.append(forest := self._grow(left, rng))
            left = [spin for spin in left if spin not in forest]
        return forests

    def _grow(self, spins: list[int], rng: np.random.Generator) -> Forest:
        forest: Forest = {}
        untried, refused = set(spins), set[int]()
        noise = cycle(rng.lognormal(0, 0.5, 1009).tolist())
        for root in spins:
            frontier = [(0.0, root)]
            while frontier:
                _, spin = heapq.heappop(frontier)
                if spin not in untried:
                    continue
                untried.remove(spin)
                touching = [other for other in self._couplings[spin] if other in forest]
                if len(touching) > 1 or self._loses_partner(spin, touching, forest, refused):
                    refused.add(spin)
                    continue
                forest[spin] = touching[0] if touching else None
                for other, strength in self._couplings[spin].items():
                    if other in untried:
                        heapq.heappush(frontier, (-strength * next(noise), other))
        return forest

    def _loses_partner(
        self, spin: int, touching: list[int], forest: Forest, refused: set[int]
    ) -> bool:
        """A spin cannot move without its stiff partners, so it waits for a forest with room."""
        couplings = self._couplings[spin]
        if touching and couplings[touching[0]] > _STIFF:
            return False
        return any(
            other in refused or not forest.keys().isdisjoint(self._couplings[other])
            for other in couplings
            if couplings[other] > _STIFF
        )
