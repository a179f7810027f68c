"""The graph of the links between propositions with base rates: its components and their loops."""

import heapq
from collections.abc import Sequence
from functools import cached_property
from typing import Self, TypeAlias

import rustworkx as rx

from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.formulas import Variable
from pln_thrml.knowledge.terms import Term, show

Pair: TypeAlias = tuple[int, int]
"""Two members of a component, the lower first."""


def pair(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


def blocks_of(pairs: Sequence[Pair]) -> list[list[Pair]]:
    """Pairs grouped so that two share a group if they lie on one loop."""
    if len(pairs) < 3:
        return [[only] for only in pairs]
    numbers: dict[int, int] = {}
    graph: rx.PyGraph[None, None] = rx.PyGraph()
    graph.extend_from_edge_list(
        [
            (numbers.setdefault(a, len(numbers)), numbers.setdefault(b, len(numbers)))
            for a, b in pairs
        ]
    )
    members = list(numbers)
    blocks: dict[int, list[Pair]] = {}
    for (a, b), block in rx.biconnected_components(graph).items():
        blocks.setdefault(block, []).append(pair(members[a], members[b]))
    return sorted(map(sorted, blocks.values()))


class Component:
    """Concepts that symmetric links connect, numbered in the order of their names."""

    def __init__(self, links: dict[Variable, dict[Variable, list[Term]]]) -> None:
        self.members = sorted(links, key=show)
        self.numbers = {member: number for number, member in enumerate(self.members)}
        self._links = links
        self._parents, self._depths = {0: 0}, {0: 0}
        for number in (order := [0]):
            for other in self.neighbours(number):
                if other not in self._parents:
                    self._parents[other], self._depths[other] = number, self._depths[number] + 1
                    order.append(other)
        self.memo: dict[object, object] = {}
        """Tables and fits, which last as long as the component."""

    def neighbours(self, number: int) -> list[int]:
        return [self.numbers[other] for other in self._links[self.members[number]]]

    def pairs(self) -> list[Pair]:
        return [(a, b) for a in range(len(self.members)) for b in self.neighbours(a) if a < b]

    def links(self, ends: Pair) -> list[Term]:
        return self._links[self.members[ends[0]]][self.members[ends[1]]]

    def count_links(self, member: Variable) -> int:
        return sum(map(len, self._links[member].values()))

    @cached_property
    def blocks(self) -> dict[Pair, list[Pair]]:
        """The block of each pair that lies on a loop."""
        if sum(map(len, self._links.values())) < 2 * len(self.members):
            return {}
        return {ends: block for block in blocks_of(self.pairs()) if block[1:] for ends in block}

    def span(self, terminals: Sequence[int]) -> list[Pair]:
        """A tree that joins the terminals. Every such tree passes through the same blocks."""
        inside, pairs = set(terminals), []
        heap = sorted((-self._depths[number], number) for number in inside)
        while len(heap) > 1:
            _, number = heapq.heappop(heap)
            pairs.append(pair(number, parent := self._parents[number]))
            if parent not in inside:
                inside.add(parent)
                heapq.heappush(heap, (-self._depths[parent], parent))
        return pairs


class Symmetry:
    """Finds a whole component the first time that it is touched, so later questions are local."""

    def __init__(self) -> None:
        self._components: dict[Variable, Component | None] = {}

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        return catalogue.knowledge.symmetric_views.kept(cls, cls)

    def component(self, concept: Variable, catalogue: Catalogue) -> Component | None:
        if not catalogue.base_rates(concept):
            return None
        if concept not in self._components:
            links = _explore(concept, catalogue)
            self._components |= dict.fromkeys(links, Component(links) if len(links) > 1 else None)
        return self._components[concept]


def _explore(start: Variable, catalogue: Catalogue) -> dict[Variable, dict[Variable, list[Term]]]:
    links: dict[Variable, dict[Variable, list[Term]]] = {start: {}}
    seen = set()
    for member in (order := [start]):
        for end in catalogue.spellings(member):
            for adjacency in catalogue.knowledge.outgoing, catalogue.knowledge.incoming:
                for term in adjacency.get(end, ()):
                    if term not in seen and (ends := catalogue.symmetric_ends(term)):
                        seen.add(term)
                        other = ends[ends[0].variable == member].variable
                        if other not in links:
                            links[other] = {}
                            order.append(other)
                        links[other][member] = terms = links[member].setdefault(other, [])
                        terms.append(term)
    return links
