"""The part of the knowledge that may bear on a question: its causes, and those of the evidence."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple, TypeVar

from pln_thrml.compile.joint.binding import Binder
from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.copies import Copies, Reach
from pln_thrml.compile.joint.formulas import (
    NOBODY,
    Fact,
    Formula,
    Link,
    Note,
    Variable,
    in_copy,
    lifted,
    split_copy,
    variables_of,
)
from pln_thrml.compile.joint.symmetry import Component
from pln_thrml.errors import LimitError
from pln_thrml.knowledge.terms import Term, is_form

MAX_VARIABLES = 1_000_000

_Entry = TypeVar("_Entry", Link, Fact)


class Group(NamedTuple):
    """A component of symmetric links, in one subject's copy or outside them all."""

    subject: Term
    component: Component


class Relevant:
    """Collects, backwards from the given variables, every link that may lead to them."""

    def __init__(self, catalogue: Catalogue, given: Sequence[Variable]) -> None:
        self.catalogue, self.given = catalogue, given
        self.links: dict[Variable, list[Link]] = {}
        self.facts: dict[Variable, list[Fact]] = {}
        self.groups: dict[Variable, Group] = {}
        self.subjects: dict[Term, Formula] = {}
        """What is given in each subject's copy."""
        self.notes: list[Note] = []
        self.binder = Binder(catalogue, given)
        self._copies = Copies.of(catalogue)
        self._opened: set[Group] = set()
        self._reaches = cache(self._reaches_of)

    def collect(self, variables: Iterable[Variable]) -> None:
        catalogue, pending = self.catalogue, list(variables)
        while pending:
            if (variable := pending.pop()) in self.links:
                continue
            if len(self.links) == MAX_VARIABLES:
                raise LimitError(
                    f"this question involves more than the limit of {MAX_VARIABLES:,}"
                    " propositions; ask a narrower one"
                )
            subject, concept = split_copy(variable)
            links = catalogue.links_into(variable) + self.binder.links_into(variable)
            if subject is not NOBODY:
                if subject not in self.subjects:
                    self.subjects[subject] = lifted(subject, catalogue.formula(subject))
                    pending += variables_of(self.subjects[subject])
                links += self._concept_links(subject, concept)
            self.links[variable] = self._confident(links)
            for link in self.links[variable]:
                pending += variables_of(link.antecedent)
            if facts := self._confident(catalogue.facts(variable)):
                self.facts[variable] = facts
            if component := self._copies.component(concept):
                self.groups[variable] = group = Group(subject, component)
                if group not in self._opened:
                    self._opened.add(group)
                    pending += [in_copy(subject, member) for member in self._entries(group)]

    def collect_evidence(self) -> None:
        """Add the facts that lie downstream of what is collected, as their effect flows back.

        This looks forward for them, unless it is cheaper to take them all and drop some later.
        """
        soft = self.catalogue.knowledge.views.kept(Relevant, self._soft_facts)
        budget, seen = 200 + 20 * len(soft), set()
        while soft and (pending := [variable for variable in self.links if variable not in seen]):
            seen.update(pending)
            while pending:
                for successor in self._successors(pending.pop()):
                    if not (budget := budget - 1):
                        return self.collect(soft)
                    if successor not in seen:
                        seen.add(successor)
                        pending.append(successor)
            self.collect([variable for variable in seen if variable in soft])
        return None

    def _confident(self, entries: list[_Entry]) -> list[_Entry]:
        for entry in entries:
            if not entry.confidence:
                self.notes.append(Note(entry.statements, "its confidence is 0"))
        return [entry for entry in entries if entry.confidence]

    def _reaches_of(self, subject: Term) -> list[Reach] | None:
        if self._copies.by_rules is None:
            return None
        return [self._copies.reach_of(subject, self.given), self._copies.by_rules]

    def _concept_links(self, subject: Term, concept: Variable) -> Iterator[Link]:
        if (reaches := self._reaches(subject)) is None:
            links = self.catalogue.links_into(concept)
        else:
            links = [link for reach in reaches for link in reach.links.get(concept, ())]
        for link in {(*link[:3], link.statements[0].term): link for link in links}.values():
            antecedent = lifted(subject, link.antecedent)
            is_own = antecedent == self.subjects[subject]
            yield Link(antecedent, in_copy(subject, concept), *link[2:6], is_own)

    def _entries(self, group: Group) -> list[Variable]:
        """The members of a group that directed links may conclude."""
        subject, component = group
        if subject is NOBODY:
            return self._copies.boundary(component)
        if (reaches := self._reaches(subject)) is None:
            return component.members
        return [member for reach in reaches for member in reach.entries.get(component, ())]

    def _soft_facts(self) -> dict[Variable, None]:
        """The variables that have a fact, and may be something other than a root."""
        catalogue, knowledge = self.catalogue, self.catalogue.knowledge

        has_rule = cache(knowledge.rules.has_candidates)

        def stands_apart(term: Term) -> bool:
            """A quick test for the many facts that no link names and no rule can conclude."""
            shape = (term[0], *["$_"] * (len(term) - 1)) if type(term) is tuple and term else term
            return not (
                term in knowledge.incoming
                or term in knowledge.outgoing
                or ("Not", term) in knowledge.incoming
                or ("Not", term) in knowledge.outgoing
                or is_form(term, "Is", 2)
                or (knowledge.rules.terms and has_rule(shape))
            )

        def is_soft(variable: Variable) -> bool:
            if catalogue.links_into(variable) or self._copies.component(variable):
                return True
            return bool(knowledge.rules.terms) and any(map(has_rule, catalogue.spellings(variable)))

        terms = filterfalse(stands_apart, knowledge.facts)
        stated = [v for term in terms for v in variables_of(catalogue.formula(term))]
        return dict.fromkeys(filter(is_soft, stated))

    def _successors(self, variable: Variable) -> Iterator[Variable]:
        subject, concept = split_copy(variable)
        for link in self.catalogue.links_from(variable):
            yield link.variable
        for link in self.binder.links_from(variable):
            yield link.variable
        for link in () if subject is NOBODY else self.catalogue.links_from(concept):
            yield in_copy(subject, link.variable)
        if component := self._copies.component(concept):
            for number in component.neighbours(component.numbers[concept]):
                yield in_copy(subject, component.members[number])
