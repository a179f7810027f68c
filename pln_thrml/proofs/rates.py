"""What the knowledge says of a term before any evidence, and of a link that does not fire."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import SYMMETRIC, Statement, opposite, split_negation
from pln_thrml.knowledge.terms import Expression, Term, is_form
from pln_thrml.rules import chains


class Origin(Enum):
    """Where P(consequent | not antecedent) comes from, from the first choice to the last."""

    SECOND_HALF = auto()
    BOTH_RATES = auto()
    OWN_RATE = auto()
    BACKGROUND = auto()


class Otherwise(NamedTuple):
    """P(consequent | not antecedent). Base rates that contradict the link put it outside [0, 1]."""

    strength: float
    origin: Origin
    confidence: float = 0.0
    statements: Sequence[Statement] = ()
    """Those of a second half. They and their confidence are part of a proof that uses it."""


class Rates:
    def __init__(self, knowledge: Knowledge, background: float) -> None:
        self._knowledge = knowledge
        self._background = Otherwise(background, Origin.BACKGROUND)
        self.stated = cache(self._stated)
        self._rates: dict[Term, Belief | None] = {}
        self._priors: dict[Term, Belief | None] = {}

    def rate(self, term: Term) -> Belief | None:
        """The base rate: as stated, or as it follows from another through `CTV`s."""
        return self._carried_down(term, self.stated, self._rates)

    def prior(self, term: Term) -> Belief | None:
        """The same, where a fact may stand in for a base rate."""
        return self._carried_down(term, self._fact_or_rate, self._priors)

    def can_reverse(self, link: Expression) -> bool:
        """Whether Bayes' rule has what it needs to cross a link backwards."""
        return bool(self._knowledge.has_base_rates and self.rate(link[1]) and self.rate(link[2]))

    def is_second_half(self, link: Expression) -> bool:
        """Whether a link from `(Not A)` stands beside one from `A`, as in a `CTV`."""
        return is_form(link[1], "Not", 1) and self._other_half(link) is not None

    def otherwise(
        self, link: Expression, antecedent: Term, consequent: Term, strength: float
    ) -> Otherwise:
        """For a link, or for the instance of a rule that has these two ends."""
        if half := self._other_half(link):
            return Otherwise(half.strength, Origin.SECOND_HALF, half.confidence, half.statements)
        if not (after := self.stated(consequent)):
            return self._background
        if not (before := self.stated(antecedent)):
            return Otherwise(after.strength, Origin.OWN_RATE)
        table = chains.along("X", "Y", before.strength, after.strength, strength)
        return Otherwise(table.if_false, Origin.BOTH_RATES)

    def _stated(self, term: Term) -> Belief | None:
        if not self._knowledge.has_base_rates:
            return None
        proposition, positive = split_negation(term)
        rate = self._knowledge.base_rate(proposition)
        return _negated(rate) if rate and not positive else rate

    def _fact_or_rate(self, term: Term) -> Belief | None:
        statements = self._knowledge.about(term)
        return pool(statements) if statements else self.stated(term)

    def _other_half(self, link: Expression) -> Belief | None:
        kind, antecedent, consequent = link
        if statements := self._knowledge.statements.get((kind, opposite(antecedent), consequent)):
            return pool(statements)
        denial = kind, opposite(antecedent), opposite(consequent)
        statements = self._knowledge.statements.get(denial)
        return _negated(pool(statements)) if statements else None

    def _carried_down(
        self, term: Term, start: Callable[[Term], Belief | None], known: dict[Term, Belief | None]
    ) -> Belief | None:
        """Climb `CTV`s to a term that has a `start`, and come back down by total probability."""
        tables, above = [], term
        while above not in known:
            known[above] = start(above)
            if known[above] is None and (table := self._only_table_into(above)):
                tables.append(table)
                above = table[0][1]
        for (_, antecedent, consequent), fired, unfired in reversed(tables):
            if before := known[antecedent]:
                chance = before.strength
                strength = chance * fired.strength + (1 - chance) * unfired.strength
                confidence = min(before.confidence, fired.confidence, unfired.confidence)
                known[consequent] = Belief(strength, confidence, ())
        return known[term]

    def _only_table_into(self, term: Term) -> tuple[Expression, Belief, Belief] | None:
        """The link and its two halves, if a `CTV` is all that concludes `term`."""
        links = self._knowledge.incoming.get(term, {})
        if len(links) != 2:
            return None
        for link in links:
            if link[0] not in SYMMETRIC and self.is_second_half(link):
                first_half = link[0], opposite(link[1]), term
                halves = [self._knowledge.statements.get(half) for half in (first_half, link)]
                if halves[0] and halves[1]:
                    return first_half, pool(halves[0]), pool(halves[1])
        return None


def _negated(belief: Belief) -> Belief:
    return belief._replace(strength=1 - belief.strength)
