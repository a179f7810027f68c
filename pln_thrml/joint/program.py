"""A ground program: the statements that bear on a question, sorted by what they are about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

from pln_thrml.joint.formulas import Formula, Literal, Variable, variables_of
from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term

Source: TypeAlias = tuple[Statement, ...]
"""The statements that were revised into one strength."""


class Claim(NamedTuple):
    """P(some variable has the value) = strength: a fact, a base rate or a usual rate."""

    value: int
    strength: float
    confidence: float
    source: Source


class Place(Enum):
    """Where a link holds."""

    AS_STATED = "as stated"
    IN_COPY = "between concepts, in a subject's copy"
    OWN = "from the subject of its copy"


class Link(NamedTuple):
    """P(head has the value | antecedent) = strength."""

    antecedent: Formula
    head: Variable
    value: int
    strength: float
    confidence: float
    source: Source
    is_statistic: bool = False
    is_denial: bool = False
    """It was written as a link to `(Not …)`."""
    choices: tuple[Literal, ...] = ()
    """If it is one part of an `And` or `Or`, the hidden draws on which it acts with the others."""
    place: Place = Place.AS_STATED

    def parents(self) -> list[Variable]:
        found = variables_of(self.antecedent)
        return found + [choice.variable for choice in self.choices] if self.choices else found


class Proposition(NamedTuple):
    """What is stated about one variable."""

    size: int
    links: tuple[Link, ...]
    facts: tuple[Claim, ...]
    usual: tuple[Claim, ...]
    best_confidence: float
    """The highest of any statement about it, whether or not that takes part."""

    def claims(self) -> list[Claim | Link]:
        return [*self.facts, *self.usual, *self.links]


class FormulaFact(NamedTuple):
    """A fact about an `And`. One about an `Or` is turned into one about its negation."""

    formula: Formula
    claim: Claim


class Tie(NamedTuple):
    """A symmetric link: P(second | first) = strength, or if mutual P(both | either)."""

    first: Literal
    second: Literal
    is_mutual: bool
    strength: float
    confidence: float
    source: Source


@dataclass(frozen=True, eq=False)
class Block:
    """Concepts whose symmetric links are fitted together: one pair, or a structure of loops."""

    members: tuple[Variable, ...]
    sizes: tuple[int, ...]
    rates: tuple[tuple[Claim, ...], ...]
    ties: tuple[Tie, ...]


class Group(NamedTuple):
    """The blocks that join some members of symmetric links, in one subject's copy or in none."""

    subject: Term
    members: tuple[Variable, ...]
    rates: tuple[tuple[Claim, ...], ...]
    blocks: tuple[Block, ...]
    arrows: Mapping[Variable, Sequence[tuple[Variable, float]]]
    """For each concept, in these blocks or beyond, where its links lead and how strongly."""
    left_out: Sequence[Tie]
    """The links that were thinned from a structure too large to fit."""


class Note(NamedTuple):
    """Why statements were set aside, in whole or in part, or why they conflict."""

    source: Source
    reason: str
    is_conflict: bool = False


@dataclass(frozen=True)
class Program:
    propositions: Mapping[Variable, Proposition]
    unreached: frozenset[Variable]
    """Those that no evidence reaches, which are false."""
    formula_facts: tuple[FormulaFact, ...]
    groups: tuple[Group, ...]
    subjects: tuple[Formula, ...]
    """That each subject is true in its own copy."""
    assumed: Mapping[Variable, int]
    """The givens and subjects that nothing else reaches, and the values that they start with."""

    def claims(self) -> Iterator[tuple[Variable, Claim | Link | Tie]]:
        """Every stated strength, with a variable on which it acts."""
        for variable, proposition in self.propositions.items():
            for claim in proposition.claims():
                yield variable, claim
        for formula, fact in self.formula_facts:
            yield variables_of(formula)[0], fact
        for group in self.groups:
            for block in group.blocks:
                for tie in block.ties:
                    yield group.members[0], tie
