"""An argument is what one clause says of its goal. A proof is what a goal's arguments come to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Expression, Term
from pln_thrml.proofs.derived import Derived
from pln_thrml.proofs.rates import Origin, Otherwise
from pln_thrml.rules.chains import Transition


@dataclass(frozen=True, slots=True)
class Direct:
    """The goal of a link as it is stated or concluded, without a path."""

    link: Expression


@dataclass(frozen=True, slots=True)
class Stated:
    """The goal of a term as it is stated, with its variables shielded from binding."""

    term: Term


class Role(Enum):
    STATED = auto()
    DERIVED = auto()
    REVERSED = auto()
    """Derived by crossing a link backwards."""
    LOWER_BOUND = auto()
    """An `Or`, from only some of its parts."""


class Firing(NamedTuple):
    """A link that was followed forwards. Its strengths are those of the goal."""

    antecedent: Term
    premise: Derived
    link: Derived
    otherwise: Otherwise
    is_implication: bool

    @property
    def chance(self) -> float:
        return self.premise.strength

    @property
    def is_cause(self) -> bool:
        """Whether it adds to other causes. Between two base rates, a link is a statistic."""
        is_directed = self.is_implication and self.otherwise.origin is not Origin.BOTH_RATES
        return is_directed and self.link.strength > self.otherwise.strength

    def conclusion(self, confidence: float) -> Derived:
        table = Transition("Y", self.link.strength, self.otherwise.strength)
        return self.premise.then(table, confidence)


class Symptom(NamedTuple):
    """An effect of the goal, which is evidence about the goal by Bayes' rule."""

    if_goal: float
    otherwise: Otherwise
    trust: float
    """The confidence in the effect, and in the link's two strengths."""
    prior: Derived | None
    """For a goal that nothing else proves."""


class Trail(NamedTuple):
    """What an argument or a proof rests on. The sets are integers, with a bit for each member."""

    evidence: int = 0
    goals: int = 0
    """The goals that it passes through, none of which it may then support."""
    is_reversed: bool = False
    """Whether it crosses a link backwards anywhere."""
    is_observed: bool = False
    """Whether it is stated or diagnosed, and so not a mere prediction."""


class Argument(NamedTuple):
    role: Role
    value: Derived
    """The goal's truth value, or for a symptom that of the effect."""
    firing: Firing | None = None
    symptom: Symptom | None = None
    cited: Sequence[Statement] = ()
    """The statements that it uses besides its premises."""
    trail: Trail = Trail()


class Proof(NamedTuple):
    value: Derived
    trail: Trail


def pooled(trails: list[Trail]) -> Trail:
    """Of arguments for one goal, of which one that goes forwards is enough."""
    return joined(trails)._replace(is_reversed=all(trail.is_reversed for trail in trails))


def joined(trails: Iterable[Trail]) -> Trail:
    """Of premises, all of which are needed."""
    evidence, goals, is_reversed, is_observed = Trail()
    for trail in trails:
        evidence |= trail.evidence
        goals |= trail.goals
        is_reversed |= trail.is_reversed
        is_observed |= trail.is_observed
    return Trail(evidence, goals, is_reversed, is_observed)
