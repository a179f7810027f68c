"""Statements, indexed for reasoning. Adding or removing one touches only its own entries."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.statements import (
    SYMMETRIC,
    Statement,
    is_connective,
    is_link,
    split_negation,
)
from pln_thrml.knowledge.terms import Term, is_form, is_ground
from pln_thrml.knowledge.unification import renamed, unify

_View = TypeVar("_View")

Adjacency: TypeAlias = dict[Term, dict[Term, int]]
"""For each end, its ground links, and how many statements state or conclude each."""


class Rule(NamedTuple):
    """What an implication concludes once its first few antecedents hold."""

    term: Term
    antecedents: tuple[Term, ...]
    conclusion: Term
    positive: bool


class Views(dict[type, Any]):
    """What readers have worked out from the statements, each under its own key."""

    def kept(self, key: type, work_out: Callable[[], _View]) -> _View:
        if key not in self:
            self[key] = work_out()
        view: _View = self[key]
        return view


class Knowledge:
    def __init__(
        self,
        statements: Iterable[Statement] = (),
        other_rates: Callable[[Term], Belief | None] | None = None,
    ) -> None:
        self._other_rates = other_rates
        self.statements: dict[Term, list[Statement]] = {}
        self.base_rates: dict[Term, list[Statement]] = {}
        self.one_ofs: dict[Term, list[Statement]] = {}
        self.outgoing: Adjacency = {}
        self.incoming: Adjacency = {}
        self.terms: TermIndex[Term] = TermIndex()
        """The ground terms that are stated."""
        self.general: TermIndex[Term] = TermIndex()
        """The terms with variables, those of base rates too."""
        self.rules: TermIndex[Rule] = TermIndex()
        """By conclusion, the implications that have variables, nest, or conclude a negation."""
        self.facts: dict[Term, None] = {}
        """The ground terms that are stated and are not links."""
        self.compound: dict[Term, None] = {}
        """The links that have variables, nest, or have `And` or `Or` in their antecedent."""
        self.views = Views()
        """Any change clears these."""
        self.symmetric_views = Views()
        """Only a change to base rates, or to the links between them, clears these."""
        for statement in statements:
            self.add(statement)

    def __iter__(self) -> Iterator[Statement]:
        for table in self.one_ofs, self.base_rates, self.statements:
            for statements in table.values():
                yield from statements

    def add(self, statement: Statement) -> None:
        self._forget(statement.term)
        table, key = self._place(statement.term)
        (statements := table.setdefault(key, [])).append(statement)
        if len(statements) == 1 and (table is self.statements or not is_ground(key)):
            self._index(statement.term, +1)

    def remove(self, statement: Statement) -> None:
        self._forget(statement.term)
        table, key = self._place(statement.term)
        del table[key][[other[:4] for other in table[key]].index(statement[:4])]
        if not table[key]:
            del table[key]
            if table is self.statements or not is_ground(key):
                self._index(statement.term, -1)

    def about(self, term: Term) -> list[Statement]:
        """The statements of a ground term, in either order if it is symmetric."""
        found = self.statements.get(term, [])
        if is_link(term) and term[0] in SYMMETRIC and term[1] != term[2]:
            return found + self.statements.get((term[0], term[2], term[1]), [])
        return found

    def generalising(self, term: Term) -> list[Term]:
        """The stated terms with variables of which `term` may be an instance."""
        if not self.general.terms:
            return []
        return [key for key in self.general.candidates(term) if unify(renamed(key, 0), term, {})]

    def general_facts(self, term: Term) -> list[Term]:
        """Those of them that state their instances outright, as an implication does not."""
        return [key for key in self.generalising(term) if key[:1] != ("Implication",)]

    @property
    def has_base_rates(self) -> bool:
        return bool(self.base_rates or self._other_rates)

    def base_rate(self, term: Term) -> Belief | None:
        """The term's own base rate, or else one stated for a pattern such as `(STV $x)`."""
        found = self.base_rates.get(term) or [
            statement
            for key in self.generalising(("STV", term))
            if is_form(key, "STV", 1)
            for statement in self.base_rates[key[1]]
        ]
        return pool(found) if found else self._other_rates(term) if self._other_rates else None

    def ancestors(self, term: Term, kind: str) -> list[Term]:
        """The terms that links of one kind lead to from `term`, nearest first."""
        found, seen = [term], {term}
        for below in found:
            for link in self.outgoing.get(below, ()):
                if link[0] == kind and link[2] not in seen:
                    seen.add(link[2])
                    found.append(link[2])
        return found[1:]

    def _forget(self, term: Term) -> None:
        self.views.clear()
        if self.symmetric_views and (
            self._place(term)[0] is not self.statements
            or (is_link(term) and all(map(self._may_have_base_rate, term[1:])))
        ):
            self.symmetric_views.clear()

    def _may_have_base_rate(self, end: Term) -> bool:
        proposition, _ = split_negation(end)
        return is_form(proposition, "Is", 2) or self.base_rate(proposition) is not None

    def _place(self, term: Term) -> tuple[dict[Term, list[Statement]], Term]:
        if type(term) is tuple and len(term) == 2 and term[0] == "STV":
            return self.base_rates, term[1]
        return (self.one_ofs, term[1]) if is_form(term, "OneOf", 2) else (self.statements, term)

    def _index(self, term: Term, change: int) -> None:
        ground = is_ground(term)
        index = self.terms if ground else self.general
        index.add(term, term) if change > 0 else index.remove(term)
        if not is_link(term):
            if ground:
                _count(self.facts, term, change)
            return
        if ground:
            self._count_link(term, change)
        if not ground or _is_compound(term):
            _count(self.compound, term, change)
        if term[0] == "Implication" and (type(term[2]) is tuple or not ground):
            for rule in _rules(term, ground):
                self.rules.add(rule, rule.conclusion) if change > 0 else self.rules.remove(rule)
                if is_link(rule.conclusion) and is_ground(rule.conclusion):
                    self._count_link(rule.conclusion, change)

    def _count_link(self, link: Term, change: int) -> None:
        for adjacency, end in (self.outgoing, link[1]), (self.incoming, link[2]):
            links = adjacency.setdefault(end, {})
            if count := links.get(link, 0) + change:
                links[link] = count
            else:
                del links[link]
                if not links:
                    del adjacency[end]


def _count(terms: dict[Term, None], term: Term, change: int) -> None:
    terms.setdefault(term) if change > 0 else terms.pop(term)


def _is_compound(link: Term) -> bool:
    if type(link[1]) is not tuple and type(link[2]) is not tuple:
        return False
    antecedent, _ = split_negation(link[1])
    return is_connective(antecedent) or is_link(antecedent) or is_form(link[2], "Implication", 2)


def _rules(term: Term, ground: bool) -> Iterator[Rule]:
    antecedents: tuple[Term, ...] = ()
    rest, positive = term, True
    while positive and is_form(rest, "Implication", 2):
        antecedents += (rest[1],)
        rest, positive = split_negation(rest[2])
        if not ground or rest != term[2] or is_link(rest):
            yield Rule(term, antecedents, rest, positive)
