"""Propositions as variables, and formulas over them in one spelling.

A variable is a term. `(OneOf sky)` has many values, and any other is false or true.
`(Inheritance a C)` is the variable C in the copy of the concept graph for the subject a.
"""

from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from pln_thrml.knowledge.terms import Term

Variable: TypeAlias = Term

NOBODY: Any = None
"""The subject of the variables outside every copy."""


class Literal(NamedTuple):
    """That a variable has a value, or that it has not."""

    variable: Variable
    value: int = 1
    positive: bool = True


class Gate(NamedTuple):
    """An `And` or an `Or`. Build it with `gate`, so that equal formulas compare equal."""

    is_or: bool
    parts: tuple["Formula", ...]


Formula: TypeAlias = Literal | Gate

ALWAYS = Gate(False, ())
NEVER = Gate(True, ())


def gate(is_or: bool, parts: Iterable[Formula]) -> Formula:
    """The parts in a fixed order, once each, with nested gates of the same kind opened."""
    flat: set[Formula] = set()
    for part in parts:
        if isinstance(part, Gate) and part.is_or == is_or:
            flat.update(part.parts)
        elif isinstance(part, Gate) and not part.parts:
            return part  # a false part settles an And, and a true one an Or
        else:
            flat.add(part)
    return flat.pop() if len(flat) == 1 else Gate(is_or, tuple(sorted(flat, key=sort_key)))


def sort_key(formula: Formula) -> str:
    """Orders formulas by their content, so that the order of statements never shows."""
    if isinstance(formula, Literal):
        return f"{formula.variable!r}{formula.value}{formula.positive}"
    return f"{formula.is_or}({' '.join(map(sort_key, formula.parts))})"


def negated(formula: Formula) -> Formula:
    if isinstance(formula, Literal):
        return Literal(formula.variable, formula.value, not formula.positive)
    return gate(not formula.is_or, map(negated, formula.parts))


def literals(formula: Formula) -> Iterator[Literal]:
    if isinstance(formula, Literal):
        yield formula
    else:
        for part in formula.parts:
            yield from literals(part)


def variables_of(formula: Formula) -> list[Variable]:
    if isinstance(formula, Literal):
        return [formula.variable]
    found: dict[Variable, None] = {}
    for part in formula.parts:  # a loop, because compiling calls this several times for each link
        if isinstance(part, Literal):
            found[part.variable] = None
        else:
            found |= dict.fromkeys(variables_of(part))
    return list(found)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Gate) and not formula.is_or else (formula,)


def is_reached(formula: Formula, reached: Container[Variable]) -> bool:
    """A conjunction needs evidence of all that it affirms. What it denies may be quite unknown."""
    if isinstance(formula, Literal):
        return formula.variable in reached
    affirmed = [part for part in formula.parts if isinstance(part, Gate) or part.positive]
    if formula.is_or or (formula.parts and not affirmed):
        return any(is_reached(part, reached) for part in formula.parts)
    return all(is_reached(part, reached) for part in affirmed)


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
    return gate(formula.is_or, [lifted(subject, part) for part in formula.parts])
