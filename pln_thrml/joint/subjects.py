"""Which concept links may fire in a subject's copy.

This looks forward from the subject, as looking back from a concept would meet every other subject.
It is generous: whether evidence truly reaches a link is settled when the program is grounded.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple, Self, TypeAlias

from pln_thrml.graph.cycles import cycle_numbers
from pln_thrml.joint.formulas import NOBODY, Variable, split_copy, variables_of
from pln_thrml.joint.links import Links, Stated, ends_of
from pln_thrml.knowledge.connectives import is_literal
from pln_thrml.knowledge.statements import SYMMETRIC
from pln_thrml.knowledge.terms import Term, is_form, is_ground

Reach: TypeAlias = dict[Variable, list[Stated]]
"""Concepts, nearest first, with the links by which each is reached."""


class Copy(NamedTuple):
    """What a subject reaches by itself."""

    reach: Reach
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

    @classmethod
    def of(cls, links: Links) -> Self:
        return links.reader.knowledge.link_views.kept(cls, lambda: cls(links))

    def links_into(self, subject: Term, concept: Variable, more: Reach) -> list[Stated]:
        """The links that the subject, usual rates, or the concepts of `more` may make fire."""
        copy = self.of_subject(subject)
        found = list(copy.reach.get(concept, ()))
        for link in *self.by_usual_rates.get(concept, ()), *more.get(concept, ()):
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

    @cached_property
    def by_usual_rates(self) -> Reach:
        """What is reached in every copy, whatever its subject."""
        links, knowledge = self._links, self._reader.knowledge
        denials = [end for end in knowledge.outgoing if is_form(end, "Not", 1)]
        halves = [link for end in denials for link in links.stated_from(end) if _is_liftable(link)]
        heads = dict.fromkeys(head for link in halves for head in variables_of(link.consequent))
        with_halves = [head for head in heads if links.into(head).otherwise]
        named = self._reader.variables() if knowledge.has_base_rates else []
        rated = [v for v in named if split_copy(v)[0] is NOBODY and links.rates.of(v)]
        found = self.reach([*rated, *with_halves])
        for head in with_halves:
            found[head] = list(filter(_is_liftable, links.stated_into(head)))
        return found

    def _of_subject(self, subject: Term) -> Copy:
        stated = list(filter(_is_liftable, self._links.stated_from(subject, with_members=True)))
        starts = variables_of(self._reader.formula(subject))
        has_no_others = isinstance(subject, str)  # else `_onward` meets them by its parts
        first = [link for link in stated if link.kind == "Member" or not has_no_others]
        own = dict.fromkeys(head for link in stated for head in variables_of(link.consequent))
        reach, turning_back, on_cycles = _leading_away(self.reach(starts, first), starts)
        return Copy(reach, list(own), turning_back, on_cycles)

    def _links_from(self, concept: Variable) -> list[Stated]:
        found = [link for end in self._reader.ends(concept) for link in self._links.stated_from(end)]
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
    return all([split_copy(end)[0] is NOBODY for end in ends])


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
