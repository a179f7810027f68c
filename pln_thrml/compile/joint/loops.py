"""Which symmetric links a question keeps, and the tables that honour them."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import rustworkx as rx

from pln_thrml.compile.joint.catalogue import SLACK, Catalogue
from pln_thrml.compile.joint.formulas import Note
from pln_thrml.compile.joint.pairs import PairTable, base_distribution, margins, pair_table
from pln_thrml.compile.joint.symmetry import Component, Pair, blocks_of, pair
from pln_thrml.graph import Table
from pln_thrml.graph.fitting import Event, fit

MOST_FITTED = 14
"""The most spins in a loop structure that is fitted whole."""
_MOST_NOTED = 200

_Value = TypeVar("_Value")


class Piece(NamedTuple):
    """One link, or a loop structure with its fitted tables. Two pieces share at most one member."""

    pairs: list[Pair]
    tables: list[Table]


class Loops:
    def __init__(self, catalogue: Catalogue, component: Component) -> None:
        self._catalogue, self._component = catalogue, component
        self.notes: list[Note] = []
        self.reduced = False
        """Whether links were left out that another question might keep."""

    def table(self, ends: Pair) -> PairTable:
        members, links = self._component.members, self._component.links(ends)
        return self._kept(
            ends, lambda: pair_table(self._catalogue, members[ends[0]], members[ends[1]], links)
        )

    def pieces(self, terminals: Sequence[int]) -> list[Piece]:
        """What joins the terminals, the first of which is the question or nearest to it."""
        span, blocks = self._component.span(terminals), self._component.blocks
        found = [Piece([ends], []) for ends in span if ends not in blocks]
        for block, ports in self._ports(span, terminals) if blocks else ():
            found += self._reduce(block, ports)
        for ends in [ends for piece in found for ends in piece.pairs]:
            if (table := self.table(ends)).conflict:
                self.notes.append(Note(table.statements, table.conflict, is_conflict=True))
        return sorted(found, key=lambda piece: piece.pairs)

    def fit(self, block: list[Pair]) -> list[Table] | None:
        """The tables of a loop structure, or `None` if its links contradict each other."""
        return self._kept(("fit", *block), lambda: self._fit(block))

    def can_fit(self, block: list[Pair]) -> bool:
        if len(block) > MOST_FITTED**2:
            return False
        members = {self._component.members[number] for ends in block for number in ends}
        return math.prod(map(self._catalogue.size, members)) <= 1 << MOST_FITTED

    def _kept(self, key: object, compute: Callable[[], _Value]) -> _Value:
        memo: dict[object, Any] = self._component.memo
        if key not in memo:
            memo[key] = compute()
        found: _Value = memo[key]
        return found

    def _ports(
        self, span: list[Pair], terminals: Sequence[int]
    ) -> Iterator[tuple[list[Pair], list[int]]]:
        """Each block on the way, and where the way meets it, starting nearest to the question."""
        blocks, around = self._component.blocks, dict[int, list[int]]()
        for a, b in span:
            around.setdefault(a, []).append(b)
            around.setdefault(b, []).append(a)
        ports: dict[Pair, list[int]] = {}
        is_terminal, seen = set(terminals), {terminals[0]}
        for number in (order := [terminals[0]]):
            others = around.get(number, [])
            touched = {blocks[p][0] if (p := pair(number, o)) in blocks else p for o in others}
            for key in touched if len(touched) > 1 or number in is_terminal else ():
                ports.setdefault(key, []).append(number)
            order += [other for other in others if other not in seen]
            seen.update(others)
        for key in sorted(ports.keys() & blocks.keys()):
            yield blocks[key], ports[key]

    def _reduce(self, block: list[Pair], ports: list[int]) -> Iterator[Piece]:
        parts, chains = [block], None
        if not self.can_fit(block):
            chains = self._chains(block, ports)
            kept = {number for ends in chains for number in ends}
            among = [
                (a, b) for a in kept for b in self._component.neighbours(a) if a < b and b in kept
            ]
            parts = blocks_of(sorted(among))
            self._note_left_out(block, among, "its loop structure is too large to fit whole")
        for part in parts:
            tables = [] if len(part) == 1 else self.fit(part) if self.can_fit(part) else None
            if tables is not None:
                yield Piece(part, tables)
                continue
            chains = chains or self._chains(block, ports)
            yield from (Piece([ends], []) for ends in part if ends in chains)
            self._note_left_out(
                part, list(chains), "only the most confident chains of its loop are kept"
            )
            if self.can_fit(part):
                statements = [s for ends in part for s in self.table(ends).statements]
                self.notes.append(Note(statements, "these links contradict each other", True))

    def _note_left_out(self, block: list[Pair], kept: list[Pair], reason: str) -> None:
        """Those that touch what is kept. A large block may have any number of others."""
        self.reduced, inside = True, set(kept)
        near = [
            pair(a, b)
            for a in sorted({*sum(kept[:_MOST_NOTED], ())})
            for b in sorted(self._component.neighbours(a))
        ]
        blocks, knowledge = self._component.blocks, self._catalogue.knowledge
        if len(block) <= _MOST_NOTED:
            near = block
        for ends in list(dict.fromkeys(near))[:_MOST_NOTED]:
            if ends not in inside and blocks.get(ends) is blocks[block[0]]:
                links = self._component.links(ends)
                self.notes.append(Note([s for t in links for s in knowledge.statements[t]], reason))

    def _chains(self, block: list[Pair], ports: list[int]) -> set[Pair]:
        """The most confident chains from the first port to the others."""
        graph, nodes = self._kept(("graph", block[0]), lambda: self._weighted(block))
        target = nodes[ports[1]] if len(ports) == 2 else None
        paths = rx.graph_dijkstra_shortest_paths(graph, nodes[ports[0]], target, weight_fn=float)
        return {
            pair(graph[a], graph[b]) for port in ports[1:] for a, b in pairwise(paths[nodes[port]])
        }

    def _weighted(self, block: list[Pair]) -> tuple[Any, dict[int, int]]:
        """Lengths that add as confidences multiply. Information, far smaller, breaks ties."""
        graph: rx.PyGraph[int, float] = rx.PyGraph()
        nodes = {number: graph.add_node(number) for number in sorted({n for p in block for n in p})}
        for a, b in block:
            table = self.table((a, b))
            doubt = -math.log(max(table.confidence, 1e-12))
            ignorance = 6 - math.log(max(table.information(), 1e-12))
            graph.add_edge(nodes[a], nodes[b], doubt + 1e-8 * round(ignorance, 6))
        return graph, nodes

    def _fit(self, block: list[Pair]) -> list[Table] | None:
        numbers = sorted({number for ends in block for number in ends})
        rates = {n: base_distribution(self._catalogue, self._component.members[n]) for n in numbers}
        events = margins(numbers, list(rates.values()))
        scales = [event.probability for event in events]
        for a, b in block:
            for (i, j), probability in np.ndenumerate(joint := self.table((a, b)).joint):
                if (i and j) or not probability:
                    holds = np.arange(joint.size).reshape(joint.shape) == i * len(rates[b]) + j
                    events.append(Event((a, b), holds, float(probability)))
                    scales.append(float(min(rates[a][i], rates[b][j])))
        tables, reached = fit({number: len(rate) for number, rate in rates.items()}, events)
        errors = np.abs(reached - [event.probability for event in events])
        return tables if (errors <= SLACK * np.array(scales)).all() else None
