"""Base rates: those that are stated, and those that links both ways imply by Bayes' rule."""

from collections.abc import Iterator

from pln_thrml.joint.formulas import NOBODY, Literal, Variable, split_copy
from pln_thrml.joint.program import Claim
from pln_thrml.joint.reading import Reader, claims, is_one_of, revised
from pln_thrml.knowledge.connectives import is_literal
from pln_thrml.knowledge.statements import SYMMETRIC
from pln_thrml.knowledge.terms import Term
from pln_thrml.rules.chains import both_of_similarity

_Converses = tuple[Literal, Literal, Claim, Claim]
"""Two literals, the link from the first to the second, and the link back."""


class BaseRates:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._implied: dict[Variable, tuple[Claim, ...]] = {}

    def of(self, variable: Variable) -> tuple[Claim, ...]:
        """Within a copy, a concept has the base rate that it has outside."""
        if not self._reader.knowledge.has_base_rates:
            return ()
        if stated := self._reader.stated_rates(variable):
            return stated
        subject, concept = split_copy(variable)
        if subject is not NOBODY:
            return self.of(concept)
        if variable not in self._implied:
            self._imply_around(variable)
        return self._implied[variable]

    def _imply_around(self, start: Variable) -> None:
        """Settle all that links both ways join to `start`, nearest to a stated rate first."""
        onward: dict[Variable, list[_Converses]] = {}
        unrated, seen = [start], {start}
        for variable in unrated:
            for own, other, forth, back in self._converses(variable):
                onward.setdefault(other.variable, []).append((other, own, back, forth))
                if other.variable not in seen and not self._reader.stated_rates(other.variable):
                    seen.add(other.variable)
                    unrated.append(other.variable)
        implied: dict[Variable, tuple[Claim, ...]] = dict.fromkeys(unrated, ())
        newest = {v: self._reader.stated_rates(v) for v in onward if v not in seen}
        while newest:
            found: dict[Variable, list[Claim]] = {}
            for variable, rates in newest.items():
                for known, unknown, forth, back in onward.get(variable, ()):
                    for rate in rates:
                        if rate.value == known.value and not implied[unknown.variable]:
                            claim = _by_bayes(rate, known, unknown, forth, back)
                            found.setdefault(unknown.variable, []).append(claim)
            newest = {variable: (_pooled(rates),) for variable, rates in found.items()}
            implied |= newest
        self._implied |= implied

    def _converses(self, variable: Variable) -> Iterator[_Converses]:
        reader, knowledge = self._reader, self._reader.knowledge
        for end in () if is_one_of(variable) else reader.ends(variable):
            links = [*knowledge.outgoing.get(end, ()), *knowledge.incoming.get(end, ())]
            targets = {link[2] for link in links if link[1] == end}
            sources = {link[1] for link in links if link[2] == end}
            mutual = {other for link in links if link[0] in SYMMETRIC for other in link[1:]}
            for other in filter(is_literal, ((targets & sources) | mutual) - {end}):
                forth, back = self._arrow(end, other), self._arrow(other, end)
                own, far = reader.formula(end), reader.formula(other)
                assert isinstance(own, Literal)
                assert isinstance(far, Literal)
                if forth and back and forth.strength and back.strength:
                    yield own, far, forth, back

    def _arrow(self, first: Term, second: Term) -> Claim | None:
        """P(second | first), from all the links that state it."""
        knowledge, found = self._reader.knowledge, []
        for kind in "Implication", "Inheritance", *sorted(SYMMETRIC):
            statements = [s for s in knowledge.about((kind, first, second)) if not s.is_otherwise]
            for claim in claims(1, statements):
                found.append(one_way(claim) if kind in SYMMETRIC else claim)
        return revised(found) if found else None


def one_way(mutual: Claim) -> Claim:
    """P(either one | the other) from P(both | either), where the two are equally common."""
    return mutual._replace(strength=both_of_similarity(1.0, 1.0, mutual.strength))


def _by_bayes(rate: Claim, known: Literal, unknown: Literal, forth: Claim, back: Claim) -> Claim:
    p_known = rate.strength if known.positive else 1 - rate.strength
    most = 1 - p_known * (1 - forth.strength)
    p_unknown = min(p_known * forth.strength / back.strength, most)
    # The stated rate and the nearest links name it; a long chain would not be worth listing.
    source = tuple(dict.fromkeys([rate.source[0], *forth.source, *back.source]))
    confidence = min(rate.confidence, forth.confidence, back.confidence)
    return Claim(1, p_unknown if unknown.positive else 1 - p_unknown, confidence, source)


def _pooled(rates: list[Claim]) -> Claim:
    """Estimates by different links are revised, though they may start from one stated rate."""
    pooled = revised([rate._replace(source=rate.source[1:]) for rate in rates])
    return pooled._replace(source=(*dict.fromkeys(r.source[0] for r in rates), *pooled.source))
