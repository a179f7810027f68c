"""The specific overrides the general.

Let t(A, B) be the strongest chain of one-premise links from A to B, taken through `And` and `Or`
as entailment is. A link from A silences one from B as far as t(A, B) exceeds t(B, A).
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from pln_thrml.arrays import clip
from pln_thrml.joint.chances import Act
from pln_thrml.joint.formulas import Formula, Gate, Literal, in_copy, literals, split_copy
from pln_thrml.joint.program import Group, Link, Place

_FAINTEST = 0.0005
"""A chain weaker than this changes no chance by more than 0.001."""
_LEAST_LEAD = 0.7
"""What an `Implication` needs before it overrides at all, as a cause must not hide its mediator."""


class Overrides:
    def __init__(self, links: Iterable[Link], groups: Sequence[Group]) -> None:
        self._links = links
        self._groups = {member: group for group in groups for member in group.members}
        self._steps: dict[Literal, list[tuple[Literal, float]]] | None = None
        self.chains = cache(self._strongest_chains)

    def applied(self, acts: Sequence[Act], overriding: Sequence[Act]) -> list[Act]:
        """The acts on one variable, each with those of `overriding` that may silence it."""
        counts = Counter(part for act in acts for part in literals(act.links[0].antecedent))
        needing: dict[Literal, list[int]] = {}
        for place, act in enumerate(acts):
            for part in _needed(act.links[0].antecedent, counts):
                needing.setdefault(part, []).append(place)
        silencers: list[list[tuple[Formula, float]]] = [[] for _ in acts]
        for special in overriding:
            link = special.links[0]
            least = _FAINTEST if link.is_statistic else _LEAST_LEAD
            entailed = [
                end for part in literals(link.antecedent) for end in self.chains(part, least)
            ]
            rivals = {place for end in entailed for place in needing.get(end, ())}
            for place in range(len(acts)) if link.place is Place.OWN else sorted(rivals):
                if lead := self._lead(link, acts[place].links[0]):
                    silencers[place].append((special.condition, lead * firmness(link)))
        return [
            act._replace(silencers=(*act.silencers, *found)) if found else act
            for act, found in zip(acts, silencers, strict=True)
        ]

    def _lead(self, special: Link, general: Link) -> float:
        """From 0 to 1, how clearly one link is the more specific."""
        a, b = special.antecedent, general.antecedent
        if a == b or general.place is Place.OWN:
            return 0.0
        if special.place is Place.OWN:
            return 1.0
        least = _FAINTEST if special.is_statistic else _LEAST_LEAD
        if not (forth := self._entails(a, b, least)):
            return 0.0
        lead = forth - self._entails(b, a, _FAINTEST)
        return float(clip(lead / 0.5 if special.is_statistic else (lead - _LEAST_LEAD) / 0.2))

    def _entails(self, a: Formula, b: Formula, least: float) -> float:
        if isinstance(b, Gate) and not b.is_or:
            return min([self._entails(a, part, least) for part in b.parts], default=0.0)
        if isinstance(a, Gate) and a.is_or:
            return min([self._entails(part, b, least) for part in a.parts])
        if isinstance(b, Gate):
            return max([self._entails(a, part, least) for part in b.parts])
        if isinstance(a, Gate):
            return max([self._entails(part, b, least) for part in a.parts], default=0.0)
        return self.chains(a, least).get(b, 0.0)

    def _strongest_chains(self, start: Literal, least: float) -> dict[Literal, float]:
        """Dijkstra's method on products, as far as chains stay at or above `least`."""
        group = self._groups.get(start.variable)
        found: dict[Literal, float] = {}
        queue, pushed = [(-1.0, 0, start, group)], 0
        while queue:
            negative, _, literal, group = heapq.heappop(queue)
            if literal in found:
                continue
            found[literal] = -negative
            for end, strength, end_group in self._steps_from(literal, group):
                if -negative * strength >= least and end not in found:
                    heapq.heappush(
                        queue, (negative * strength, pushed := pushed + 1, end, end_group)
                    )
        return found

    def _steps_from(
        self, literal: Literal, group: Group | None
    ) -> Iterator[tuple[Literal, float, Group | None]]:
        if self._steps is None:
            self._steps = {}
            for link in self._links:
                start = link.antecedent
                if isinstance(start, Literal) and start.positive and not link.choices:
                    step = Literal(link.head, link.value), link.strength
                    self._steps.setdefault(start, []).append(step)
        for end, strength in self._steps.get(literal, ()):
            yield end, strength, self._groups.get(end.variable)
        if group and literal.positive:
            for concept, strength in group.arrows.get(split_copy(literal.variable)[1], ()):
                yield Literal(in_copy(group.subject, concept)), strength, group


def firmness(link: Link) -> float:
    """The chance that a link which is clearly the more specific does override."""
    return min(1.0, 2 * link.confidence)


def _needed(formula: Formula, counts: Counter[Literal]) -> list[Literal]:
    """Few literals, of which anything that entails the formula must entail one."""
    if isinstance(formula, Literal):
        return [formula]
    options = [_needed(part, counts) for part in formula.parts]
    if formula.is_or:
        return [literal for option in options for literal in option]
    return min(options, key=lambda option: sum(map(counts.__getitem__, option)), default=[])
