"""Transitive rules, such as (before x y) ∧ (before y z) → (before x z).

Taken as written, such a rule makes a search for one pair derive every pair. But whatever it
derives is a path of single steps, each derived some other way, and paths are quick to find.
"""

from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

import rustworkx as rx

from pln_thrml.joint.links import ends_of
from pln_thrml.knowledge.connectives import spelled_out
from pln_thrml.knowledge.knowledge import Rule
from pln_thrml.knowledge.terms import Term, is_form
from pln_thrml.knowledge.unification import substitute, variables


class Transitive(NamedTuple):
    """`whole` follows from `first` and `second`, which meet at `middle`."""

    whole: Term
    first: Term
    second: Term
    start: str
    middle: str
    end: str


def as_transitive(rule: Rule) -> Transitive | None:
    antecedent, whole = map(spelled_out, ends_of(rule))
    middles = set(variables(antecedent)) - set(variables(whole))
    if not is_form(antecedent, "And", 2) or len(middles) != 1:
        return None
    (middle,) = middles
    for start, end in permutations(variables(whole), 2):
        first, second = substitute(whole, {end: middle}), substitute(whole, {start: middle})
        if {first, second} == set(antecedent[1:]):
            return Transitive(whole, first, second, start, middle, end)
    return None


class Paths:
    def __init__(self, steps: Iterable[tuple[Term, Term]]) -> None:
        self._numbers: dict[Term, int] = {}
        edges = [(self._number(start), self._number(end)) for start, end in steps]
        self._graph: rx.PyDiGraph[None, None] = rx.PyDiGraph()
        self._graph.extend_from_edge_list(edges)
        self._names = list(self._numbers)

    def between(self, start: Term, end: Term) -> list[Term]:
        """What lies on some path from `start` to `end`."""
        if start not in self._numbers or end not in self._numbers:
            return []
        after = rx.descendants(self._graph, self._numbers[start])
        before = rx.ancestors(self._graph, self._numbers[end])
        return [self._names[number] for number in after & before]

    def _number(self, name: Term) -> int:
        return self._numbers.setdefault(name, len(self._numbers))
