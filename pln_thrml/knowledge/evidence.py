"""Pooling statements of one term, so that no piece of evidence counts twice."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.truth import revise


class Belief(NamedTuple):
    """What a set of statements says, and those of them that say it."""

    strength: float
    confidence: float
    statements: Sequence[Statement]


def pool(statements: Sequence[Statement]) -> Belief:
    """Revise statements whose ids are disjoint. Of the others, the more confident stands."""
    used = statements if len(statements) == 1 else _independent(statements)
    if len(used) == 1:
        return Belief(used[0].strength, used[0].confidence, used)
    strength, confidence = revise(*used)
    return Belief(strength, confidence, used)


def _independent(statements: Sequence[Statement]) -> list[Statement]:
    used: list[Statement] = []
    seen: set[Term] = set()
    for statement in sorted(statements, key=lambda s: (-s.confidence, s.strength, show(s.ids))):
        if seen.isdisjoint(ids := statement.ids):
            seen.update(ids)
            used.append(statement)
    return used


def in_order(ids: Iterable[Term]) -> tuple[Term, ...]:
    """Distinct evidence ids: numbers by value, then the others by name."""
    distinct = set(ids)
    numbers = {name for name in distinct if isinstance(name, int | float)}
    return (*sorted(numbers), *sorted(distinct - numbers, key=show))


def ids_of(statements: Iterable[Statement]) -> tuple[Term, ...]:
    return in_order(name for statement in statements for name in statement.ids)
