"""What a subject's copy may hold: the concepts that its statements reach."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple, Self

from pln_thrml.compile.joint.catalogue import SUBJECT_LINKS, Catalogue
from pln_thrml.compile.joint.formulas import Link, Variable, split_copy, variables_of
from pln_thrml.compile.joint.symmetry import Component, Symmetry
from pln_thrml.knowledge.statements import is_link
from pln_thrml.knowledge.terms import Term, is_ground


class Reach(NamedTuple):
    links: dict[Variable, list[Link]]
    """The concepts that directed links lead to, with those links, and the starting points."""
    entries: dict[Component, list[Variable]]
    """The components that are reached, each with its members among `links`."""


class Copies:
    """Looks forward from a subject, as looking back from a concept would meet every subject."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._symmetry = catalogue, Symmetry.of(catalogue)
        self.boundary = cache(self._boundary)

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        return catalogue.knowledge.views.kept(cls, lambda: cls(catalogue))

    def component(self, concept: Variable) -> Component | None:
        return self._symmetry.component(concept, self._catalogue)

    def reach_of(self, subject: Term, given: Iterable[Variable]) -> Reach:
        """From the subject itself, and from what is given about it."""
        starts = variables_of(self._catalogue.formula(subject))
        starts += [concept for owner, concept in map(split_copy, given) if owner == subject]
        return self._reach(starts)

    def _reach(self, concepts: Iterable[Variable]) -> Reach:
        reach = Reach({concept: [] for concept in concepts}, {})
        pending, opened = list(reach.links), set()
        while pending:
            sources = [concept := pending.pop()]
            if component := self.component(concept):
                if component not in reach.entries:
                    sources += self.boundary(component)
                reach.entries.setdefault(component, []).append(concept)
            for source in sources:
                for link in () if source in opened else self._catalogue.links_from(source):
                    if link.variable not in reach.links:
                        pending.append(link.variable)
                    reach.links.setdefault(link.variable, []).append(link)
                opened.add(source)
        return reach

    @cached_property
    def concluded(self) -> list[Term]:
        """The concepts, or patterns of them, that rules and general facts give to any subject."""
        knowledge, found = self._catalogue.knowledge, []
        for pattern in [(kind, "$subject", "$concept") for kind in SUBJECT_LINKS]:
            found += [rule.conclusion for rule in knowledge.rules.candidates(pattern)]
            found += knowledge.general.candidates(pattern)
        return list(dict.fromkeys(term[2] if is_link(term) else term for term in found))

    @cached_property
    def by_rules(self) -> Reach | None:
        """What those concepts reach, or `None` if that could be anything."""
        if not all(map(is_ground, self.concluded)):
            return None
        formulas = map(self._catalogue.formula, self.concluded)
        return self._reach([concept for formula in formulas for concept in variables_of(formula)])

    def _boundary(self, component: Component) -> list[Variable]:
        """The members that may have directed links, in or out."""
        catalogue, knowledge = self._catalogue, self._catalogue.knowledge

        def has_more(member: Variable) -> bool:
            ends = catalogue.spellings(member)
            sides = knowledge.outgoing, knowledge.incoming
            count = sum([len(side.get(end, ())) for end in ends for side in sides])
            return (
                count > component.count_links(member)
                or member in catalogue.compound_uses
                or (bool(knowledge.rules.terms) and any(map(knowledge.rules.has_candidates, ends)))
            )

        return list(filter(has_more, component.members))
