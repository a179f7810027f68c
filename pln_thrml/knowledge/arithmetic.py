"""The arithmetic of guards and truth values: a fixed table of functions, and none of the user's.

A calculation that has no value, such as a division by zero or the sum of two names, gives `None`.
Every value fits in 64 bits, so no calculation is slow.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeGuard

from pln_thrml.knowledge.terms import Expression, Term

Number: TypeAlias = int | float

_LARGEST_INTEGER = 2**63 - 1


def _power(base: Number, exponent: Number) -> Number:
    """Floats overflow at once, so they go first. Whole numbers then keep all their digits."""
    rough = math.pow(base, exponent)
    is_whole = type(base) is int and type(exponent) is int and exponent >= 0
    if is_whole and abs(rough) <= _LARGEST_INTEGER:
        return int(base**exponent)
    return rough


_FUNCTIONS: dict[str, Callable[..., Number]] = {
    "+": lambda *numbers: sum(numbers),
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": lambda *numbers: math.prod(numbers),
    "/": operator.truediv,
    "%": operator.mod,
    "min": min,
    "max": max,
    "pow": _power,
    "abs": abs,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "floor": math.floor,
    "ceil": math.ceil,
}
_FUNCTIONS |= {f"{name}-math": _FUNCTIONS[name] for name in ("pow", "abs", "sqrt", "floor", "ceil")}


def is_number(term: Term | None) -> TypeGuard[Number]:
    return type(term) is int or type(term) is float


def is_calculation(term: Term) -> TypeGuard[Expression]:
    return type(term) is tuple and len(term) > 1 and term[0] in _FUNCTIONS


def value_of(term: Term) -> Term | None:
    """The result of a calculation, which may nest. Any other term stands for itself."""
    if not is_calculation(term):
        return term
    result = _apply(_FUNCTIONS[term[0]], [value_of(argument) for argument in term[1:]])
    return None if result is None else with_whole_numbers(result)


def with_whole_numbers(term: Term) -> Term:
    """`term` with 2 for 2.0, so that equal numbers are written alike."""
    if type(term) is tuple:
        return tuple([with_whole_numbers(child) for child in term])
    if type(term) is float and term.is_integer() and abs(term) <= _LARGEST_INTEGER:
        return int(term)
    return term


def _apply(function: Callable[..., Number], arguments: Sequence[Term | None]) -> Number | None:
    if not all(map(is_number, arguments)):
        return None
    try:
        result = function(*arguments)
        if abs(result) > _LARGEST_INTEGER:
            result = float(result)
    except (ArithmeticError, ValueError, TypeError):  # the last, for a wrong count of arguments
        return None
    return result if math.isfinite(result) else None
