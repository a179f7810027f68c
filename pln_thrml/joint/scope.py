"""The ground model, discovered backward from whatever is asked, and kept for later questions.

Each variable is read once: its facts, its usual rate, and the links and instances of rules that
conclude it. Only the links whose antecedents evidence reaches are kept.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from pln_thrml.errors import LimitError
from pln_thrml.joint.evaluations import evaluation_links
from pln_thrml.joint.formulas import (
    NOBODY,
    Literal,
    Variable,
    in_copy,
    is_reached,
    lifted,
    split_copy,
    variables_of,
)
from pln_thrml.joint.instances import Binder
from pln_thrml.joint.links import Into, Links, Stated
from pln_thrml.joint.program import Claim, FormulaFact, Link, Place, Proposition
from pln_thrml.joint.reading import is_choice, revised
from pln_thrml.joint.subjects import Copies
from pln_thrml.joint.symmetry import Component, Symmetry
from pln_thrml.knowledge.terms import Term, brief

MAX_PROPOSITIONS = 1_000_000


class Tied(NamedTuple):
    """A component of symmetric links, in one subject's copy or in none."""

    subject: Term
    component: Component


class Scope:
    def __init__(self, links: Links, given: frozenset[Variable]) -> None:
        """`given` holds only the givens that nothing else reaches, as others change nothing."""
        self.links, self.reader, self.given = links, links.reader, given
        self.knowledge = knowledge = links.reader.knowledge
        self.copies, self.binder = Copies.of(links), Binder(links, given)
        self._symmetry = Symmetry.of(knowledge)
        self.propositions: dict[Variable, Proposition] = {}
        self.formula_facts: dict[Variable, list[FormulaFact]] = {}
        self.reached: set[Variable] = set()
        self.set_by_links = cache(self._set_by_links)
        self._may_be_set = cache(self._members_that_may_be_set)

    def discover(self, variables: Iterable[Variable]) -> None:
        """Read these variables and all that may lead to them, and settle which are reached."""
        new: dict[Variable, Proposition] = {}
        pending = list(variables)
        while pending:
            if (variable := pending.pop()) in new or variable in self.propositions:
                continue
            new[variable] = proposition = self._read(variable)
            for link in proposition.links:
                pending += link.parents()
            if len(new) > MAX_PROPOSITIONS:
                raise LimitError(
                    f"this question needs more than the limit of {MAX_PROPOSITIONS:,} propositions,"
                    f" such as {brief(variable)}; narrow it"
                )
        self._settle(new)

    def tied(self, variable: Variable) -> Tied | None:
        subject, concept = split_copy(variable)
        if not self.links.rates.of(concept):
            return None
        component = self._symmetry.component(concept, self.links)
        return Tied(subject, component) if component else None

    def is_known(self, variable: Variable) -> bool:
        """Whether giving it would let no more links fire. In a copy, a base rate is not enough."""
        subject, concept = split_copy(variable)
        if subject is NOBODY or variable not in self.reached:
            return variable in self.reached
        copy = self.copies.of_subject(subject)
        if concept in copy.reach or concept in copy.beyond:
            return True
        if (tied := self.tied(variable)) and tied.component in self.copies.components(copy.beyond):
            return True
        return bool(self.propositions[variable].links) and concept in self.binder.reach_by_rules(
            subject
        )

    def is_subject(self, variable: Variable) -> bool:
        """Whether a variable is its copy's subject, or a part of it."""
        subject, concept = split_copy(variable)
        return subject is not NOBODY and concept in variables_of(self.reader.formula(subject))

    def _set_by_links(self, tied: Tied) -> list[Variable]:
        """The members on which directed links act. All the others follow them."""
        concepts = self._may_be_set(tied.component, tied.subject is not NOBODY)
        members = [in_copy(tied.subject, concept) for concept in concepts]
        self.discover(members)
        return [member for member in members if self.propositions[member].links]

    def _members_that_may_be_set(self, component: Component, is_copy: bool) -> list[Variable]:
        concluding, reader = self.knowledge.concluding, self.reader

        def may_be_set(member: Variable) -> bool:
            if component.is_led_to(member, reader):
                return True
            terms = list(reader.terms(member).values()) if concluding.terms else []
            terms += [in_copy("$subject", term) for term in terms if is_copy]
            return any(map(concluding.has_candidates, terms))

        return list(filter(may_be_set, component.members))

    def _read(self, variable: Variable) -> Proposition:
        reader, links = self.reader, self.links
        subject, concept = split_copy(variable)
        if type(concept) is tuple and is_choice(concept):
            return Proposition(reader.size(variable), (), (), links.choices[concept], 1.0)
        if subject is not NOBODY and concept == subject:
            into = Into()  # a rule can add nothing to a subject's being itself
        elif instances := self._instances_into(variable):
            into = links.read(variable, links.stated_into(variable) + instances)
        else:
            into = links.into(variable)
        if subject is not NOBODY:
            into = self._with_concept_links(subject, concept, into)
        found, facts = into.links, reader.facts(variable)
        usual = into.otherwise or links.rates.of(variable)
        if formula_facts := reader.formula_facts(variable):
            self.formula_facts[variable] = formula_facts
            if not facts and not usual:
                found += tuple(links.from_conjunctions(variable))
        stated: list[Claim | Link] = [*found, *facts, *usual]
        best = max([claim.confidence for claim in stated], default=0.0)
        return Proposition(reader.size(variable), found, facts, usual, best)

    def _instances_into(self, variable: Variable) -> list[Stated]:
        found = self.binder.instances_into(variable)
        return found + evaluation_links(self.reader, variable, self.given)

    def _with_concept_links(self, subject: Term, concept: Variable, into: Into) -> Into:
        knowledge = self.knowledge
        stated = self.copies.links_into(subject, concept, {})
        has_rules = self.given or knowledge.concluding.terms or knowledge.general.terms
        if has_rules and concept != subject:
            ends = self.reader.ends(concept)
            count = sum([len(knowledge.incoming.get(end, ())) for end in ends])
            is_all = count <= len(self.copies.of_subject(subject).reach.get(concept, ()))
            if not is_all or knowledge.mutual_count or knowledge.concluding.has_candidates(concept):
                more = self.binder.reach_by_rules(subject)
                stated = self.copies.links_into(subject, concept, more)
        general = self.links.read(concept, stated)
        itself = self.reader.formula(subject)
        found = [
            link._replace(
                antecedent=lifted(subject, link.antecedent),
                head=in_copy(subject, concept),
                choices=tuple(
                    [Literal(in_copy(subject, c.variable), c.value) for c in link.choices]
                ),
                place=Place.OWN if link.antecedent == itself else Place.IN_COPY,
            )
            for link in general.links
        ]
        halves = [*into.otherwise, *general.otherwise]
        values = sorted({half.value for half in halves})
        usual = [revised([half for half in halves if half.value == value]) for value in values]
        return Into((*into.links, *found), tuple(usual))

    def _settle(self, new: dict[Variable, Proposition]) -> None:
        """Evidence reaches facts, usual rates and givens, and goes on along the links that fire."""
        reached = self.reached
        waiting: dict[Variable, dict[int, Link]] = {}
        ready: list[Link] = []
        for variable, (_, links, facts, usual, _) in new.items():
            is_stated = facts or usual or variable in self.formula_facts
            if is_stated or variable in self.given or self.is_subject(variable):
                reached.add(variable)
            else:
                ready += links
        while ready:
            link = ready.pop()
            if link.head in reached:
                continue
            if is_reached(link.antecedent, reached):
                reached.add(link.head)
                ready += waiting.pop(link.head, {}).values()
                continue
            for parent in variables_of(link.antecedent):
                if parent not in reached:
                    waiting.setdefault(parent, {})[id(link)] = link
        for variable, proposition in new.items():
            live = [link for link in proposition.links if is_reached(link.antecedent, reached)]
            if len(live) < len(proposition.links):
                proposition = proposition._replace(links=tuple(live))
            self.propositions[variable] = proposition
