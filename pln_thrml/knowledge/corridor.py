"""The links that lie on paths between two terms, found without walking the whole graph."""

import heapq
from collections.abc import Collection, Iterable
from itertools import count

import rustworkx as rx

from pln_thrml.knowledge.knowledge import Adjacency, Knowledge
from pln_thrml.knowledge.terms import Term


class Corridor:
    """Searches from both ends, cheapest term first, so that hubs are opened last.

    Attributes:
        links: Those on a path between the ends, with links crossed in either direction.
        complete: Whether the search saw every such link.
        steps: How many links it looked at.
    """

    def __init__(
        self, knowledge: Knowledge, kinds: Collection[str], ends: Term, effort: int, limit: int
    ) -> None:
        """Look at up to `limit` links for a first path, and then at `effort` more."""
        self._kinds, self._ends, self._effort, self._limit = kinds, ends, effort, limit
        self._seen: dict[Term, None] = {}
        self.steps = 0
        forward, backward = knowledge.outgoing, knowledge.incoming
        met, _ = self._explore([forward], [backward], met=False)
        met, self.complete = self._explore([forward, backward], [forward, backward], met=met)
        self.links = links_between(self._seen, *ends) if met else []

    def _explore(self, *sides: list[Adjacency], met: bool) -> tuple[bool, bool]:
        """Returns whether the sides have met, and whether one has run out of links."""
        order = count()
        reached = [{end} for end in self._ends]
        frontiers = [
            [(_degree(end, side), next(order), end)]
            for end, side in zip(self._ends, sides, strict=True)
        ]
        spent = [0, 0]
        stop = self.steps + self._effort if met else self._limit
        while all(frontiers):
            side = int(spent[1] + frontiers[1][0][0] < spent[0] + frontiers[0][0][0])
            cost, _, term = heapq.heappop(frontiers[side])
            degree = _degree(term, sides[side])
            if self.steps + degree > stop:
                return met, False
            self.steps += degree
            spent[side] += degree
            for adjacency in sides[side]:
                for link in adjacency.get(term, ()):
                    if link[0] not in self._kinds:
                        continue
                    self._seen[link] = None
                    if (other := link[2] if link[1] == term else link[1]) in reached[side]:
                        continue
                    reached[side].add(other)
                    if not met and other in reached[1 - side]:
                        met, stop = True, self.steps + self._effort
                    if other not in self._ends:
                        entry = cost + _degree(other, sides[side]), next(order), other
                        heapq.heappush(frontiers[side], entry)
        return met, True


def _degree(term: Term, side: list[Adjacency]) -> int:
    return sum([len(adjacency.get(term, ())) for adjacency in side])


def links_between(links: Iterable[Term], first: Term, last: Term) -> list[Term]:
    """With the ends joined, a link is on a path between them if it shares their block."""
    numbers = {first: 0, last: 1}
    pairs = {
        link: (numbers.setdefault(link[1], len(numbers)), numbers.setdefault(link[2], len(numbers)))
        for link in links
    }
    graph: rx.PyGraph[None, None] = rx.PyGraph(multigraph=False)
    graph.extend_from_edge_list([(0, 1), *pairs.values()])
    blocks = dict(rx.biconnected_components(graph).items())
    block = blocks.get((0, 1), blocks.get((1, 0)))
    inside = {number for pair, found in blocks.items() if found == block for number in pair}
    return [link for link, (a, b) in pairs.items() if a != b and a in inside and b in inside]
