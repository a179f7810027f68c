"""Propositions as variables, and antecedents as formulas over them.

A variable is a term. `(OneOf sky)` has many values, and any other is false or true.
`(Inheritance a C)` is the variable C in the copy of the concept graph for the subject a.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term

Variable: TypeAlias = Term

NOBODY = None
"""The subject of the variables outside every copy."""


class Literal(NamedTuple):
    """That a variable has a value, or that it has not."""

    variable: Variable
    value: int = 1
    positive: bool = True


class Gate(NamedTuple):
    is_or: bool
    parts: tuple["Formula", ...]


Formula: TypeAlias = Literal | Gate


class Link(NamedTuple):
    """P(variable has the value | antecedent) = strength."""

    antecedent: Formula
    variable: Variable
    value: int
    strength: float
    confidence: float
    statements: Sequence[Statement]
    is_own: bool = False
    """Its antecedent is the subject of its copy."""


class Fact(NamedTuple):
    """P(some variable has the value) = strength. It serves for a base rate too."""

    value: int
    strength: float
    confidence: float
    statements: Sequence[Statement]


class Note(NamedTuple):
    """Why statements were set aside, in whole or in part."""

    statements: Sequence[Statement]
    reason: str
    is_conflict: bool = False
    in_part: bool = False
    """It holds only in some states, so the statements are used as well."""


def negated(formula: Formula) -> Formula:
    if isinstance(formula, Literal):
        return Literal(formula.variable, formula.value, not formula.positive)
    return Gate(not formula.is_or, tuple(map(negated, formula.parts)))


def literals(formula: Formula) -> Iterator[Literal]:
    if isinstance(formula, Literal):
        yield formula
    else:
        for part in formula.parts:
            yield from literals(part)


def variables_of(formula: Formula) -> list[Variable]:
    if isinstance(formula, Literal):
        return [formula.variable]
    return list(dict.fromkeys([literal.variable for literal in literals(formula)]))


def conjuncts(formula: Formula) -> list[Formula]:
    if isinstance(formula, Literal) or formula.is_or:
        return [formula]
    return [conjunct for part in formula.parts for conjunct in conjuncts(part)]


def is_reached(formula: Formula, reached: Callable[[Variable], bool]) -> bool:
    """A conjunction needs all that it affirms. What it denies may be quite unknown."""
    if isinstance(formula, Literal):
        return reached(formula.variable)
    needed = [part for part in formula.parts if isinstance(part, Gate) or part.positive]
    if formula.is_or or not needed:
        return any(is_reached(part, reached) for part in formula.parts)
    return all(is_reached(part, reached) for part in needed)


def in_copy(subject: Term, concept: Variable) -> Variable:
    return concept if subject is NOBODY else ("Inheritance", subject, concept)


def split_copy(variable: Variable) -> tuple[Term, Variable]:
    """The subject, or `NOBODY`, and the concept."""
    if type(variable) is tuple and len(variable) == 3 and variable[0] == "Inheritance":
        return variable[1], variable[2]
    return NOBODY, variable


def lifted(subject: Term, formula: Formula) -> Formula:
    """A formula about concepts, as it holds in a subject's copy."""
    if isinstance(formula, Literal):
        return Literal(in_copy(subject, formula.variable), formula.value, formula.positive)
    return Gate(formula.is_or, tuple([lifted(subject, part) for part in formula.parts]))
