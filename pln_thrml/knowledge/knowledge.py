"""Statements, indexed for reasoning. Adding or removing one touches only its own entries."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pln_thrml.knowledge.connectives import atoms_of, conjuncts_of, is_literal
from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.quantifiers import closed, skolemised
from pln_thrml.knowledge.statements import (
    SYMMETRIC,
    Statement,
    is_connective,
    is_link,
    split_negation,
)
from pln_thrml.knowledge.terms import (
    Expression,
    Term,
    as_expression,
    is_form,
    is_ground,
    is_variable,
)
from pln_thrml.knowledge.unification import renamed, substitute, unify

_View = TypeVar("_View")
_Key = TypeVar("_Key", bound=Hashable)

Adjacency: TypeAlias = dict[Term, dict[Expression, int]]
"""For each end, its ground links, and how many statements state or conclude each."""


class Rule(NamedTuple):
    """What an implication concludes once its first few antecedents hold."""

    term: Expression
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
        self.concluding: TermIndex[tuple[Rule, Term]] = TermIndex()
        """By each proposition that they conclude, the links that `is_plain` leaves out."""
        self.formulas: TermIndex[tuple[Term, Term]] = TermIndex()
        """By each of their propositions, the `And`s and `Or`s that have a fact or a base rate."""
        self.facts: dict[Term, None] = {}
        """The ground terms that are stated and are not links."""
        self.mutual_count = 0
        """How many of the stated terms are similarities or equivalences."""
        self.views = Views()
        """Any change clears these."""
        self.link_views = Views()
        """A change to a ground fact leaves these."""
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
        if len(statements) == 1:
            self._index(statement.term, +1)

    def remove(self, statement: Statement) -> None:
        self._forget(statement.term)
        table, key = self._place(statement.term)
        unplaced = [other._replace(source=None, line=0) for other in table[key]]
        del table[key][unplaced.index(statement._replace(source=None, line=0))]
        if not table[key]:
            del table[key]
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
        return [key for key in self.generalising(term) if not is_form(key, "Implication", 2)]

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
        if not (self.link_views or self.symmetric_views):
            return
        is_fact_or_link = self._place(term)[0] is self.statements and is_ground(term)
        if not is_fact_or_link or is_link(term):
            self.link_views.clear()
        if not is_fact_or_link or (is_link(term) and self._may_be_symmetric(term)):
            self.symmetric_views.clear()

    def _may_be_symmetric(self, link: Expression) -> bool:
        """Links both ways may imply a base rate, so those count as giving one."""

        def may_have_base_rate(end: Term) -> bool:
            proposition, _ = split_negation(end)
            if is_form(proposition, "Is", 2) or self.base_rate(proposition):
                return True
            ends = proposition, ("Not", proposition)
            return any(end in self.incoming for end in ends) or any(
                other[0] in SYMMETRIC for end in ends for other in self.outgoing.get(end, ())
            )

        return link[0] in SYMMETRIC or all(map(may_have_base_rate, link[1:]))

    def _place(self, term: Term) -> tuple[dict[Term, list[Statement]], Term]:
        if type(term) is tuple and len(term) == 2 and term[0] == "STV":
            return self.base_rates, term[1]
        return (self.one_ofs, term[1]) if is_form(term, "OneOf", 2) else (self.statements, term)

    def _index(self, term: Term, change: int) -> None:
        ground = is_ground(term)
        table, key = self._place(term)
        if is_connective(key):
            for atom in atoms_of(key):
                _enter(self.formulas, (term, atom), atom, change)
        if table is self.one_ofs or (table is self.base_rates and ground):
            return
        _enter(self.terms if ground else self.general, term, term, change)
        if not is_link(term):
            if ground:
                self.facts.setdefault(term) if change > 0 else self.facts.pop(term)
            return
        self.mutual_count += change * (term[0] in SYMMETRIC)
        if ground:
            self._count_link(term, change)
        if not (ground and is_plain(term)):
            for rule in dict.fromkeys(readings(term, ground)):
                for atom in atoms_of(rule.conclusion):
                    _enter(self.concluding, (rule, atom), atom, change)
        for rule in _rules(term, ground):
            _enter(self.rules, rule, rule.conclusion, change)
            if is_link(rule.conclusion) and is_ground(rule.conclusion):
                self._count_link(rule.conclusion, change)

    def _count_link(self, link: Expression, change: int) -> None:
        for adjacency, end in (self.outgoing, link[1]), (self.incoming, link[2]):
            links = adjacency.setdefault(end, {})
            if count := links.get(link, 0) + change:
                links[link] = count
            else:
                del links[link]
                if not links:
                    del adjacency[end]


def _enter(index: TermIndex[_Key], key: _Key, term: Term, change: int) -> None:
    index.add(key, term) if change > 0 else index.remove(key)


def is_plain(link: Expression) -> bool:
    """Whether a ground link concludes only literals, so that looking them up finds it."""
    return is_literal(link[2]) and (link[0] not in SYMMETRIC or is_literal(link[1]))


def readings(link: Expression, ground: bool) -> list[Rule]:
    """A link as rules: a symmetric one both ways, and A→(B→C) as (A and B)→C.

    With variables, an `Inheritance` or a `Similarity` is no rule, but a fact of each instance.
    """
    if not ground and link[0] not in ("Implication", "Equivalence"):
        return []
    conditions, (kind, first, second), is_affirmed = unnested(link)
    ends = [(first, second), (second, first)] if kind in SYMMETRIC else [(first, second)]
    found = []
    for start, end in ends:
        if kind in SYMMETRIC and not ground:  # each way has its own variables for someone
            one_way = "Implication", (*conditions, start), end
            end = as_expression(skolemised(one_way))[2]
        conclusion, positive = split_negation(end)
        found.append(Rule(link, _closed((*conditions, start)), conclusion, positive == is_affirmed))
    if conditions and kind in SYMMETRIC:  # it can also be asked, or be a premise, as a whole
        found.append(Rule(link, _closed(conditions), (kind, first, second), is_affirmed))
    return found


def unnested(link: Expression) -> tuple[tuple[Term, ...], Expression, bool]:
    """The antecedents that lead to the innermost link, that link, and whether it is affirmed."""
    conditions: tuple[Term, ...] = ()
    is_affirmed = True
    while link[0] == "Implication":
        inner, positive = split_negation(link[2])
        if not is_link(inner) or inner[0] not in ("Implication", *SYMMETRIC):
            break
        conditions, link, is_affirmed = (*conditions, link[1]), inner, is_affirmed == positive
    return conditions, link, is_affirmed


def _rules(link: Expression, ground: bool) -> list[Rule]:
    """The `readings` of an implication or equivalence, and the implications that it nests."""
    if link[0] not in ("Implication", "Equivalence"):
        return []
    if ground and (link[0] == "Equivalence" or type(link[2]) is not tuple):
        return []
    found = readings(link, ground)
    conditions, inner = unnested(link)[0], link
    for count in range(1, len(conditions) + 1):
        nested, positive = split_negation(inner[2])
        inner = as_expression(nested)
        found.append(Rule(link, _closed(conditions[:count]), inner, positive))
        if not positive:
            break
    found += [part for rule in found if is_connective(rule.conclusion) for part in _parts(rule)]
    found += [_denying(rule) for rule in found if is_variable(rule.conclusion)]
    if ground and not is_link(link[2]):  # `incoming` finds a conclusion that stands as it is
        found = [rule for rule in found if rule.conclusion != link[2]]
    return list(dict.fromkeys(found))


def _closed(antecedents: tuple[Term, ...]) -> tuple[Term, ...]:
    return antecedents if is_ground(antecedents) else tuple(map(closed, antecedents))


def _parts(rule: Rule) -> list[Rule]:
    """A rule that concludes an `And` concludes each of its parts."""
    parts = conjuncts_of(rule.conclusion) if rule.positive else ()
    return [Rule(rule.term, rule.antecedents, *split_negation(part)) for part in parts]


def _denying(rule: Rule) -> Rule:
    """A rule whose conclusion is a variable, for when that stands for a denial."""
    bindings: dict[str, Term] = {str(rule.conclusion): ("Not", "$denied#")}
    return Rule(rule.term, substitute(rule.antecedents, bindings), "$denied#", not rule.positive)
