"""An outline of all the links, which tells where evidence may lie without grounding anything.

It depends on no fact, so it is kept until a link or a base rate changes.
"""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple, Self

from pln_thrml.graph.cycles import cycle_numbers
from pln_thrml.joint.links import ends_of
from pln_thrml.knowledge.connectives import SUBJECT_LINKS, atoms_of, is_about_subject
from pln_thrml.knowledge.guards import is_guard
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.knowledge import Knowledge, Rule, is_plain
from pln_thrml.knowledge.statements import SYMMETRIC, split_negation
from pln_thrml.knowledge.terms import Expression, Term, is_form, is_ground, leaves
from pln_thrml.knowledge.unification import renamed


class Recursive(NamedTuple):
    """A link that may lie on a cycle. It is a veto if it can make its conclusion false."""

    conclusion: Term
    strength: float
    """The least that is stated, or 0 if it speaks of a negation or of a `OneOf`."""
    usual: float
    """No stated usual rate of its conclusion is higher."""


class Outline:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.link_views.kept(cls, lambda: cls(knowledge))

    @cached_property
    def linked(self) -> set[Term]:
        """The propositions at the ends of ground links."""
        ends = {*self._knowledge.incoming, *self._knowledge.outgoing}
        return ends.union(*[atoms_of(end) for end in ends if type(end) is tuple])

    @cached_property
    def named(self) -> TermIndex[Term]:
        """The ground propositions that a base rate or a plain link may reach."""
        knowledge = self._knowledge
        ends = [*knowledge.incoming, *filter(is_ground, knowledge.base_rates)]
        ends += knowledge.outgoing if knowledge.mutual_count else ()
        index: TermIndex[Term] = TermIndex()
        index.terms = {atom: atom for end in ends for atom in atoms_of(end)}
        return index

    @cached_property
    def subjects(self) -> list[Term]:
        outgoing = self._knowledge.outgoing
        return [end for end in outgoing if any(link[0] in SUBJECT_LINKS for link in outgoing[end])]

    def is_concluded(self, atom: Term) -> bool:
        return atom in self.named.terms or self._knowledge.concluding.has_candidates(atom)

    @cached_property
    def rules(self) -> list[Rule]:
        return list(dict.fromkeys(rule for rule, _ in self._knowledge.concluding.terms))

    @cached_property
    def concluded_patterns(self) -> list[Term]:
        """What rules conclude outside the copies."""
        atoms = self._knowledge.concluding.terms.values()
        return list(dict.fromkeys(renamed(atom) for atom in atoms if not is_about_subject(atom)))

    @cached_property
    def premises(self) -> TermIndex[tuple[Rule, Term]]:
        index: TermIndex[tuple[Rule, Term]] = TermIndex()
        index.terms = {(rule, a): a for rule in self.rules for a in atoms_of(ends_of(rule)[0])}
        return index

    @cached_property
    def has_guards(self) -> bool:
        return any(map(is_guard, self.premises.terms.values()))

    @cached_property
    def concepts_in_premises(self) -> list[Term]:
        """Those to which a rule asks whether some subject belongs."""
        atoms = self.premises.terms.values()
        return list(dict.fromkeys(a[2] for a in atoms if is_about_subject(a) and is_ground(a[2])))

    @cached_property
    def entering_copies(self) -> list[Expression]:
        """What rules conclude about a subject from anything other than that subject's copy."""
        return [
            atom
            for rule, atom in self._knowledge.concluding.terms
            if is_about_subject(atom)
            if any(
                not is_about_subject(premise) or premise[1] != atom[1]
                for premise in atoms_of(ends_of(rule)[0])
            )
        ]

    @cached_property
    def recursive(self) -> list[Recursive]:
        """Found on a coarse graph, in which all propositions that a rule may match are one."""
        knowledge = self._knowledge
        arrows = list(self._arrows())
        patterns = [a for _, *ends in arrows for a in ends if type(a) is tuple and not is_ground(a)]
        general = {_predicate(pattern) for pattern in patterns}

        def coarse(atom: Term) -> Hashable:
            if not general and type(atom) is not tuple:
                return atom
            concept = atom[2] if is_about_subject(atom) else atom
            if None in general:
                return None
            if is_form(concept, "Is", 2):
                return "Is"
            return _predicate(atom) if _predicate(atom) in general else concept

        cycles = cycle_numbers([(coarse(premise), coarse(head)) for _, premise, head in arrows])
        if not cycles:
            return []
        usual: dict[Hashable, float] = {}
        for term, rates in knowledge.base_rates.items():
            node = coarse(term) if is_ground(term) or _predicate(term) else None
            usual[node] = max(usual.get(node, 0.0), *[rate.strength for rate in rates])
        for link, _, head in arrows:
            if is_form(link[1], "Not", 1) or knowledge.statements[link][0].is_otherwise:
                strengths = [statement.strength for statement in knowledge.statements[link]]
                most = max(strengths) if split_negation(link[2])[1] else 1.0
                usual[coarse(head)] = max(usual.get(coarse(head), 0.0), most)
        found = []
        for link, premise, head in arrows:
            stated = [s.strength for s in knowledge.statements[link] if not s.is_otherwise]
            if stated and cycles.get(coarse(premise), -1) == cycles.get(coarse(head)):
                least = 0.0 if {"Not", "Is"} & set(leaves(link)) else min(stated)
                most = max(usual.get(coarse(head), 0.0), usual.get(None, 0.0))
                may_be_implied = is_ground(link) and knowledge.has_base_rates
                found.append(Recursive(head, least, 1.0 if may_be_implied else most))
        return list(dict.fromkeys(found))

    def _arrows(self) -> Iterator[tuple[Expression, Term, Term]]:
        """Each link, with one of its premises and one of its conclusions."""
        knowledge = self._knowledge
        for end, links in knowledge.incoming.items():
            head = split_negation(end)[0]
            for link in links:
                if link[0] != "Member" and link in knowledge.statements and is_plain(link):
                    for premise in atoms_of(link[1]):
                        yield link, premise, head
                        if link[0] in SYMMETRIC:
                            yield link, head, premise
        leads_into_copies = any(map(is_about_subject, knowledge.concluding.terms.values()))
        for rule, head in knowledge.concluding.terms:
            for premise in atoms_of(ends_of(rule)[0]):
                if leads_into_copies or not is_about_subject(premise):
                    yield rule.term, premise, head


def _predicate(atom: Term) -> Hashable:
    """What all instances of a pattern share, or `None` if they may be anything."""
    concept = atom[2] if is_about_subject(atom) else atom
    if type(concept) is tuple and concept and is_ground(concept[0]):
        return "predicate", concept[0], len(concept)
    return concept if is_ground(concept) else None
