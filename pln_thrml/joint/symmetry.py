"""The graph of the links between propositions with base rates: its components and their blocks.

Base rates hold exactly, so the distribution of most entropy factorises at every member whose
removal would split the graph. The pieces between such members are blocks. Each is fitted by
itself, and a question needs only those on the way between the members that it touches.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Self, TypeAlias

import rustworkx as rx

from pln_thrml.joint.formulas import Literal, Variable, sort_key
from pln_thrml.joint.links import Links, Stated, ends_of
from pln_thrml.joint.pairs import information
from pln_thrml.joint.program import Block, Tie
from pln_thrml.joint.reading import Reader, claims
from pln_thrml.knowledge.connectives import is_literal
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.knowledge import Adjacency, Knowledge, Rule
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, split_negation
from pln_thrml.knowledge.terms import Term, is_ground
from pln_thrml.knowledge.unification import Bindings, substitute, unify, variables

MAX_BLOCK = 1200
"""A structure of loops with more members and linked pairs than this, together, is thinned."""

_Pair: TypeAlias = tuple[int, int]


class Component:
    """Concepts that symmetric links connect, numbered in the order of their names."""

    def __init__(self, ties: Sequence[Tie], links: Links) -> None:
        ends = {end.variable for tie in ties for end in tie[:2]}
        self.members: list[Variable] = sorted(ends, key=repr)
        self._numbers = {member: number for number, member in enumerate(self.members)}
        self._sizes = list(map(links.reader.size, self.members))
        self._rates = list(map(links.rates.of, self.members))
        self._ties: dict[_Pair, list[Tie]] = {}
        self.arrows: dict[Variable, list[tuple[Variable, float]]] = {}
        for tie in ties:
            first, second = tie.first.variable, tie.second.variable
            self._ties.setdefault(_pair(self._numbers[first], self._numbers[second]), []).append(
                tie
            )
            if tie.first[1:] == tie.second[1:] == (1, True) and not tie.is_mutual:
                self.arrows.setdefault(first, []).append((second, tie.strength))
        self.left_out: list[Tie] = []
        self._loops: dict[_Pair, tuple[_Pair, ...]] = {}
        for loop in _loops(self._ties) if len(self._ties) >= len(self.members) else ():
            is_small = len(loop) + len({end for pair in loop for end in pair}) <= MAX_BLOCK
            for kept in [loop] if is_small else _loops(self._thin(loop)):
                self._loops |= dict.fromkeys(kept, kept)
        self._blocks: dict[_Pair, Block] = {}
        self._parents, self._depths = _search_tree(self._ties, len(self.members))

    def is_led_to(self, member: Variable, reader: Reader) -> bool:
        """Whether some ground link that is not among these may conclude a member."""
        return self._has_others(reader.ends(member), reader.knowledge.incoming)

    def leads_elsewhere(self, member: Variable, reader: Reader) -> bool:
        """Whether some such link may start from it."""
        return self._has_others(reader.ends(member), reader.knowledge.outgoing)

    def _has_others(self, ends: Sequence[Term], links: Adjacency) -> bool:
        return any(
            kind == "Member" or a == b or a not in self._numbers or b not in self._numbers
            for end in ends
            for kind, a, b in links.get(end, ())
        )

    def blocks_joining(self, members: Collection[Variable]) -> tuple[Block, ...]:
        """Every tree that joins the members passes through the same blocks."""
        inside = {self._numbers[member] for member in members}
        deepest = sorted((-self._depths[number], number) for number in inside)
        firsts: dict[_Pair, tuple[_Pair, ...]] = {}
        while len(deepest) > 1:
            _, number = heapq.heappop(deepest)
            pair = _pair(number, parent := self._parents[number])
            pairs = self._loops.get(pair, (pair,))
            firsts[pairs[0]] = pairs
            if parent not in inside:
                inside.add(parent)
                heapq.heappush(deepest, (-self._depths[parent], parent))
        for first, pairs in firsts.items():
            if first not in self._blocks:
                self._blocks[first] = self._block(pairs)
        return tuple([self._blocks[first] for first in sorted(firsts)])

    def _block(self, pairs: Sequence[_Pair]) -> Block:
        numbers = sorted({number for pair in pairs for number in pair})
        return Block(
            tuple([self.members[number] for number in numbers]),
            tuple([self._sizes[number] for number in numbers]),
            tuple([self._rates[number] for number in numbers]),
            tuple([tie for pair in pairs for tie in sorted(self._ties[pair], key=_tie_key)]),
        )

    def _thin(self, loop: Sequence[_Pair]) -> list[_Pair]:
        """Leave out each pair whose ends are joined by pairs that are all better than it.

        The more confident pair is better, and then the more informative. Equals stay or go
        together, so names decide nothing.
        """
        from scipy.cluster.hierarchy import DisjointSet

        merits = {}
        for pair in loop:
            confidence = max(tie.confidence for tie in self._ties[pair])
            merits[pair] = confidence, float(f"{information(self._block([pair])):.9g}")
        joined, kept = DisjointSet([end for pair in loop for end in pair]), []
        for _, equals in groupby(sorted(loop, key=merits.__getitem__, reverse=True), merits.get):
            needed = []
            for pair in equals:
                if joined.connected(*pair):
                    self.left_out += self._ties.pop(pair)
                else:
                    needed.append(pair)
            for pair in needed:
                joined.merge(*pair)
            kept += needed
        return kept


class Symmetry:
    """Finds a whole component the first time that it is touched, so later questions are local."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._components: dict[Variable, Component | None] = {}
        self._rules: TermIndex[tuple[Rule, Term]] = TermIndex()
        for rule, _ in knowledge.concluding.terms:
            for end in ends_of(rule) if is_one_to_one(rule) else ():
                self._rules.add((rule, end), split_negation(end)[0])

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.symmetric_views.kept(cls, lambda: cls(knowledge))

    def component(self, concept: Variable, links: Links) -> Component | None:
        if concept not in self._components:
            ties = self._explore(concept, links)
            found = Component(ties, links) if ties else None
            self._components |= dict.fromkeys(found.members if found else [concept], found)
        return self._components[concept]

    def _explore(self, start: Variable, links: Links) -> list[Tie]:
        stated: dict[tuple[Literal, Literal, bool], list[Statement]] = {}
        members, seen, read = [start], {start}, set[Term]()
        for member in members:
            for link in self._links_at(member, links, read):
                kind, first, second, statements = link
                if not links.is_symmetric(link) or not claims(1, statements):
                    continue
                assert isinstance(first, Literal)
                assert isinstance(second, Literal)
                if is_mutual := kind in SYMMETRIC:
                    first, second = sorted([first, second], key=sort_key)
                stated.setdefault((first, second, is_mutual), []).extend(statements)
                for end in first.variable, second.variable:
                    if end not in seen:
                        seen.add(end)
                        members.append(end)
        return [
            Tie(*key, *claim[1:]) for key, found in stated.items() for claim in claims(1, found)
        ]

    def _links_at(self, member: Variable, links: Links, read: set[Term]) -> Iterator[Stated]:
        """The links and instances that touch a member, other than those already `read`."""
        knowledge, formula = links.reader.knowledge, links.reader.formula
        for end in links.reader.ends(member):
            for link in *knowledge.outgoing.get(end, ()), *knowledge.incoming.get(end, ()):
                if link not in read and link in knowledge.statements:
                    read.add(link)
                    statements = knowledge.statements[link]
                    yield Stated(link[0], formula(link[1]), formula(link[2]), statements)
        for term in links.reader.terms(member).values() if self._rules.terms else ():
            for rule, end in self._rules.candidates(term):
                bindings: Bindings = {}
                if unify(split_negation(end)[0], term, bindings):
                    yield links.instance(rule, *substitute(ends_of(rule), bindings))


def is_one_to_one(rule: Rule) -> bool:
    """Whether a rule with variables joins two literals, either of which fixes the other."""
    first, second = ends_of(rule)
    if is_ground(rule.term) or not (is_literal(first) and is_literal(second)):
        return False
    return set(variables(first)) == set(variables(second))


def _pair(a: int, b: int) -> _Pair:
    return (a, b) if a < b else (b, a)


def _tie_key(tie: Tie) -> tuple[str, str, bool]:
    return sort_key(tie.first), sort_key(tie.second), tie.is_mutual


def _loops(pairs: Collection[_Pair]) -> list[tuple[_Pair, ...]]:
    """Pairs grouped so that two share a group if they lie on one loop."""
    graph: rx.PyGraph[None, None] = rx.PyGraph()
    graph.extend_from_edge_list(list(pairs))
    blocks: dict[int, list[_Pair]] = {}
    for (a, b), block in rx.biconnected_components(graph).items():
        blocks.setdefault(block, []).append(_pair(a, b))
    return [tuple(sorted(block)) for block in blocks.values() if len(block) > 1]


def _search_tree(pairs: Collection[_Pair], size: int) -> tuple[list[int], list[int]]:
    """Each member's parent and depth, in a breadth-first search from the first."""
    neighbours: list[list[int]] = [[] for _ in range(size)]
    for a, b in pairs:
        neighbours[a].append(b)
        neighbours[b].append(a)
    parents, depths = [0] + [-1] * (size - 1), [0] * size
    for number in (order := [0]):
        for other in neighbours[number]:
            if parents[other] < 0:
                parents[other], depths[other] = number, depths[number] + 1
                order.append(other)
    return parents, depths
