"""Pooling statements of one term, so that no piece of evidence counts twice."""

from collections.abc import Iterable, Sequence
from itertools import compress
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


class EvidenceBits:
    """Sets of evidence as integers, with a bit for each id, so that overlaps are quick to find."""

    def __init__(self) -> None:
        self._bits: dict[Term, int] = {}

    def of(self, statements: Iterable[Statement]) -> int:
        mask = 0
        for statement in statements:
            # The content itself stands for an id from the content, which is slow to hash.
            for name in statement.given_ids or [Statement(*statement[:3])]:
                mask |= 1 << self._bits.setdefault(name, len(self._bits))
        return mask

    def ids(self, mask: int) -> tuple[Term, ...]:
        names = compress(self._bits, map(int, f"{mask:b}"[::-1]))
        return in_order(name.ids[0] if type(name) is Statement else name for name in names)


def in_order(ids: Iterable[Term]) -> tuple[Term, ...]:
    """Distinct evidence ids: numbers by value, then the others by name."""
    distinct = set(ids)
    numbers = {name for name in distinct if isinstance(name, int | float)}
    return (*sorted(numbers), *sorted(distinct - numbers, key=show))


def ids_of(statements: Iterable[Statement]) -> tuple[Term, ...]:
    return in_order(name for statement in statements for name in statement.ids)
