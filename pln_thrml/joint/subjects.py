"""Which concept links may fire in a subject's copy.

This looks forward from the subject, as looking back from a concept would meet every other subject.
A base rate alone lets no link fire in a copy, or every subject would be taken for every other now
and then. It does so only among the causes of what is stated of the subject.

This is generous: whether evidence truly reaches a link is settled when the program is grounded.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple, Self, TypeAlias

from pln_thrml.graph.cycles import cycle_numbers
from pln_thrml.joint.formulas import NOBODY, Variable, split_copy, variables_of
from pln_thrml.joint.links import Links, Stated, ends_of
from pln_thrml.joint.symmetry import Component, Symmetry
from pln_thrml.knowledge.connectives import is_literal
from pln_thrml.knowledge.statements import SYMMETRIC
from pln_thrml.knowledge.terms import Term, is_form, is_ground

Reach: TypeAlias = dict[Variable, list[Stated]]
"""Concepts, nearest first, with the links by which each is reached."""


class Copy(NamedTuple):
    """What a subject reaches by itself."""

    reach: Reach
    beyond: Reach
    """What it reaches through symmetric links, and through the causes of what it is."""
    own: list[Variable]
    """The concepts that its own links conclude."""
    turning_back: Reach
    """The links of cycles that lead no further from the subject, and are left out."""
    on_cycles: frozenset[tuple[Term, Variable]]
    """The stated term and the conclusion of each link of those cycles."""


class Copies:
    """Holds nothing that depends on a fact, so it lasts until a link or a base rate changes."""

    def __init__(self, links: Links) -> None:
        self._links, self._reader = links, links.reader
        self.of_subject = cache(self._of_subject)
        self._onward = cache(self._links_from)
        self._exits = cache(self._members_with_links_out)

    @classmethod
    def of(cls, links: Links) -> Self:
        return links.reader.knowledge.link_views.kept(cls, lambda: cls(links))

    def links_into(self, subject: Term, concept: Variable, more: Reach) -> list[Stated]:
        """The links that the subject, or the concepts of `more` may make fire."""
        copy = self.of_subject(subject)
        found = list(copy.reach.get(concept, ()))
        halves = self._halves.get(concept, ())
        for link in *copy.beyond.get(concept, ()), *more.get(concept, ()), *halves:
            if (link.statements[0].term, concept) not in copy.on_cycles:
                found.append(link)
        return found

    def reach(self, starts: Iterable[Variable], first: Iterable[Stated] = ()) -> Reach:
        """From some concepts, and from the conclusions of some `first` links."""
        found: Reach = {concept: [] for concept in starts}
        pending = list(found)

        def follow(links: Iterable[Stated]) -> None:
            for link in links:
                for head in variables_of(link.consequent):
                    if head not in found:
                        found[head] = []
                        pending.append(head)
                    found[head].append(link)

        follow(first)
        for concept in pending:
            follow(self._onward(concept))
        return found

    def spread(self, starts: Iterable[Variable]) -> Reach:
        """As `reach`, but also through symmetric links."""
        starts, components = list(starts), set[Component]()
        while True:
            found = self.reach(starts)
            if not (new := self.components(found) - components):
                return found
            components |= new
            starts += [member for component in new for member in self._exits(component)]

    def components(self, concepts: Iterable[Variable]) -> set[Component]:
        links = self._links
        rated = filter(links.rates.of, concepts if links.reader.knowledge.has_base_rates else ())
        symmetry = Symmetry.of(links.reader.knowledge)
        return {found for concept in rated if (found := symmetry.component(concept, links))}

    def usual_causes(self, concepts: Iterable[Variable]) -> list[Variable]:
        """The concepts, and those of their causes that usual rates reach."""
        found = dict.fromkeys(concepts)
        for concept in (pending := list(found)):
            for link in self._by_usual_rates.get(concept, ()):
                new = [parent for parent in variables_of(link.antecedent) if parent not in found]
                found |= dict.fromkeys(new)
                pending += [parent for parent in new if parent in self._by_usual_rates]
        return pending

    def has_usual_rate(self, concept: Variable) -> bool:
        return concept in self._halves or bool(self._links.rates.of(concept))

    @property
    def has_usual_rates(self) -> bool:
        return self._reader.knowledge.has_base_rates or bool(self._halves)

    @cached_property
    def _halves(self) -> Reach:
        """The concepts whose usual rate is the second half of a table, with all their links."""
        links = self._links
        denials = [end for end in self._reader.knowledge.outgoing if is_form(end, "Not", 1)]
        stated = [link for end in denials for link in links.stated_from(end) if _is_liftable(link)]
        return {
            head: list(filter(_is_liftable, links.stated_into(head)))
            for head in dict.fromkeys(v for link in stated for v in variables_of(link.consequent))
            if links.into(head).otherwise
        }

    @cached_property
    def _by_usual_rates(self) -> Reach:
        named = self._reader.variables() if self.has_usual_rates else []
        return self.reach(
            [v for v in named if split_copy(v)[0] is NOBODY and self.has_usual_rate(v)]
        )

    def _of_subject(self, subject: Term) -> Copy:
        stated = list(filter(_is_liftable, self._links.stated_from(subject, with_members=True)))
        starts = variables_of(self._reader.formula(subject))
        members = [link for link in stated if link.kind == "Member"]
        own = list(dict.fromkeys(v for link in stated for v in variables_of(link.consequent)))
        reach, turning_back, on_cycles = _leading_away(self.reach(starts, members), starts)
        beyond = self.spread(self.usual_causes([*starts, *own])) if self.has_usual_rates else {}
        return Copy(reach, beyond, own, turning_back, on_cycles)

    def _members_with_links_out(self, component: Component) -> list[Variable]:
        return [
            member
            for member in component.members
            if member in self._compound_uses or component.leads_elsewhere(member, self._reader)
            if self._onward(member)
        ]

    def _links_from(self, concept: Variable) -> list[Stated]:
        found = [
            link for end in self._reader.ends(concept) for link in self._links.stated_from(end)
        ]
        return list(filter(_is_liftable, found + self._compound_uses.get(concept, [])))

    @cached_property
    def _compound_uses(self) -> Reach:
        """For each concept, the links in whose antecedent it is one part of several."""
        knowledge, links = self._reader.knowledge, self._links
        ends = {*knowledge.outgoing, *(knowledge.incoming if knowledge.mutual_count else ())}
        found = [link for end in ends if not is_literal(end) for link in links.stated_from(end)]
        for rule in dict.fromkeys(rule for rule, _ in knowledge.concluding.terms):
            if rule.antecedents[1:] and is_ground(rule.term):
                found.append(links.instance(rule, *ends_of(rule)))
        uses: Reach = {}
        for link in found:
            for concept in variables_of(link.antecedent):
                uses.setdefault(concept, []).append(link)
        return uses


def _is_liftable(link: Stated) -> bool:
    """A link that speaks of a subject holds as it is stated, and not in each copy."""
    ends = *variables_of(link.antecedent), *variables_of(link.consequent)
    return all(split_copy(end)[0] is NOBODY for end in ends)


def _leading_away(
    reach: Reach, starts: list[Variable]
) -> tuple[Reach, Reach, frozenset[tuple[Term, Variable]]]:
    """Enter each cycle from the subject, and keep as statistics the links that lead further."""
    steps = [
        (parent, head)
        for head, links in reach.items()
        for link in links
        for parent in variables_of(link.antecedent)
        if parent in reach
    ]
    if not (cycles := cycle_numbers(steps)):
        return reach, {}, frozenset()
    distances = dict.fromkeys(starts, 0)
    for head, links in reach.items():
        if head not in distances:
            parents = [v for v in variables_of(links[0].antecedent) if v in distances]
            distances[head] = 1 + min(map(distances.__getitem__, parents))
    kept: Reach = {head: [] for head in reach}
    turning_back: Reach = {}
    on_cycles = set()
    for head, links in reach.items():
        cycle = cycles.get(head, -1)
        for link in links:
            inside = [distances[v] for v in variables_of(link.antecedent) if cycles.get(v) == cycle]
            if not inside or link.statements[0].is_otherwise:
                kept[head].append(link)
                continue
            on_cycles.add((link.statements[0].term, head))
            if max(inside) < distances[head]:
                kind = "Similarity" if link.kind in SYMMETRIC else "Inheritance"
                kept[head].append(link._replace(kind=kind))
            else:
                turning_back.setdefault(head, []).append(link)
    return kept, turning_back, frozenset(on_cycles)
