"""The links that lie on paths between two terms, found without walking the whole graph.

The search runs from both ends and opens the cheapest term first, so that hubs come last. Ties go
by name, never by the order of statements. A term and its negation are one place on a path.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator

import rustworkx as rx

from pln_thrml.knowledge.knowledge import Adjacency, Knowledge
from pln_thrml.knowledge.statements import split_negation
from pln_thrml.knowledge.terms import Expression, Term


class Corridor:
    """The searches between two ends.

    Attributes:
        has_path: Whether they have found one.
        complete: Whether the last search saw every link that it was looking for.
        steps: How many links the searches have looked at.
    """

    def __init__(
        self, knowledge: Knowledge, kinds: Collection[str], ends: Expression, limit: int
    ) -> None:
        """The searches look at up to `limit` links for a first path."""
        self._outgoing, self._incoming = knowledge.outgoing, knowledge.incoming
        self._kinds, self._limit = kinds, limit
        self._ends = [place(end) for end in ends]
        self._seen: set[Expression] = set()
        self.has_path = self.complete = False
        self.steps = 0

    def search(self, effort: int, can_reverse: Callable[[Expression], bool] | None = None) -> None:
        """Look at `effort` more links once there is a path, which may cross some backwards."""
        ahead, behind = [self._outgoing, self._incoming], [self._incoming, self._outgoing]

        def work_at(term: Term, side: int) -> int:
            backwards = degree(behind[side], term) if can_reverse else 0
            return degree(ahead[side], term) + backwards

        def crossings(term: Term, side: int) -> Iterator[tuple[Expression, Term]]:
            for link in _links_at(ahead[side], term):
                if link[0] in self._kinds:
                    yield link, place(link[2 - side])
            if can_reverse:
                for link in _links_at(behind[side], term):
                    if link[0] in self._kinds and can_reverse(link):
                        yield link, place(link[1 + side])

        reached = [{end} for end in self._ends]
        frontiers = [[(work_at(end, side), "", end)] for side, end in enumerate(self._ends)]
        spent = [0, 0]
        stop = self.steps + effort if self.has_path else self._limit
        while all(frontiers):
            side = int(spent[1] + frontiers[1][0][0] < spent[0] + frontiers[0][0][0])
            cost, _, term = heapq.heappop(frontiers[side])
            work = work_at(term, side)
            if self.steps + work > stop:
                self.complete = False
                return
            self.steps += work
            spent[side] += work
            for link, other in crossings(term, side):
                self._seen.add(link)
                if other in reached[side]:
                    continue
                reached[side].add(other)
                if not self.has_path and other in reached[1 - side]:
                    self.has_path, stop = True, self.steps + effort
                if other not in self._ends:
                    entry = cost + work_at(other, side), repr(other), other
                    heapq.heappush(frontiers[side], entry)
        self.complete = True

    def links(self) -> list[Expression]:
        """Those seen that are on a path between the ends, by name."""
        return sorted(_links_between(self._seen, *self._ends), key=repr) if self.has_path else []


def place(term: Term) -> Term:
    return split_negation(term)[0]


def _links_at(adjacency: Adjacency, term: Term) -> list[Expression]:
    """The links at a term, and at its negation."""
    return [*adjacency.get(term, ()), *adjacency.get(("Not", term), ())]


def degree(adjacency: Adjacency, term: Term) -> int:
    return len(adjacency.get(term, ())) + len(adjacency.get(("Not", term), ()))


def _links_between(links: Iterable[Expression], first: Term, last: Term) -> list[Expression]:
    """With the ends joined, a link is on a path between them if it shares their block."""
    numbers = {first: 0, last: 1}

    def number(term: Term) -> int:
        return numbers.setdefault(place(term), len(numbers))

    pairs = {link: (number(link[1]), number(link[2])) for link in links}
    graph: rx.PyGraph[None, None] = rx.PyGraph(multigraph=False)
    graph.extend_from_edge_list([(0, 1), *pairs.values()])
    blocks = dict(rx.biconnected_components(graph).items())
    block = blocks.get((0, 1), blocks.get((1, 0)))
    inside = {number for pair, found in blocks.items() if found == block for number in pair}
    return [link for link, (a, b) in pairs.items() if a != b and a in inside and b in inside]
