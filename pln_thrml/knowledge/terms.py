"""MeTTa's atoms as plain Python values.

An expression is a tuple and a number is a number. Any other leaf is a `str` that holds its
source text, so a variable starts with `$` and a string with `"`.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, TypeAlias, TypeGuard

Expression: TypeAlias = tuple[Any, ...]
"""Its children are terms. Their type is left open, as the head says what each of them is."""
Term: TypeAlias = str | int | float | Expression

MAX_NESTING = 200

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_NEEDS_ESCAPE = re.compile(r'[\\"\x00-\x1f\x7f]')


class Opaque(str):
    """A leaf that has no source text, such as a Python object. It compares by how it prints."""

    value: Any


def is_variable(term: Term) -> TypeGuard[str]:
    return type(term) is str and term[0] == "$"


def is_string(term: Term) -> TypeGuard[str]:
    return type(term) is str and term[0] == '"'


def is_ground(term: Term) -> bool:
    if type(term) is not tuple:
        return type(term) is not str or term[0] != "$"
    for child in term:  # a loop, because loading calls this for every statement
        kind = type(child)
        if (kind is str and child[0] == "$") or (kind is tuple and not is_ground(child)):
            return False
    return True


def leaves(term: Term) -> Iterator[Term]:
    if type(term) is tuple:
        for child in term:
            yield from leaves(child)
    else:
        yield term


def subterms(term: Term) -> Iterator[Term]:
    yield term
    if type(term) is tuple:
        for child in term:
            yield from subterms(child)


def depth(term: Term) -> int:
    return 1 + max(map(depth, term), default=0) if type(term) is tuple else 0


def is_form(term: Term, head: str, arguments: int) -> TypeGuard[Expression]:
    """Whether `term` is `(head …)` with that many arguments."""
    return type(term) is tuple and len(term) == arguments + 1 and term[0] == head


def as_expression(term: Term) -> Expression:
    """A term that is known to be an expression, because of where it was found."""
    assert isinstance(term, tuple)
    return term


def quote(text: str) -> str:
    """The string leaf that holds `text`, whatever it contains."""
    escaped = _NEEDS_ESCAPE.sub(lambda m: _ESCAPES.get(m[0], f"\\x{ord(m[0]):02x}"), text)
    return f'"{escaped}"'


def show(term: Term) -> str:
    """The source text of a term."""
    if isinstance(term, tuple):
        return f"({' '.join(map(show, term))})"
    if isinstance(term, str):
        return term.replace("#", "_") if term[0] == "$" else term  # hyperon's `$x#7` is unreadable
    return str(term).replace("inf", "1e999") if math.isinf(term) else str(term)


def brief(term: Term) -> str:
    """The source text of a term, cut to fit in a message."""
    text = show(term)
    return text if len(text) <= 120 else f"{text[:119]}…"
