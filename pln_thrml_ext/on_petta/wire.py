"""Between our terms and the values that binding.pl passes through janus.

An expression is a list, a symbol a `str` and a number a number. Any other leaf is a pair:
`("string", text)`, `("variable", name)`, or `("other", (text, handle))` for a Prolog term that
MeTTa cannot spell.
"""

from functools import lru_cache
from typing import Any, TypeAlias

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.reader import read_term, unquote
from pln_thrml.knowledge.terms import MAX_NESTING, Opaque, Term, is_string, is_variable, quote

Wire: TypeAlias = Any

_FROM_PROLOG = {"true": "True", "false": "False"}
_TO_PROLOG = {ours: theirs for theirs, ours in _FROM_PROLOG.items()}
RESPELLED = frozenset(_FROM_PROLOG)
"""PeTTa takes these symbols for others, so they do not come back as they went."""


def to_term(value: Wire, levels: int = MAX_NESTING) -> Term:
    """Expressions nested deeper than `levels` stay as they are, inside `Opaque` leaves."""
    if type(value) is list:
        if not levels:
            return _opaque("(…)", value)
        return tuple([to_term(child, levels - 1) for child in value])
    if type(value) is str:
        return _symbol(value)
    match value:
        case ("string", text):
            return quote(text)
        case ("variable", name):
            return str(name)
        case ("other", (text, _)):
            return _opaque(text, value)
    number: int | float = value
    return number


def to_wire(term: Term) -> Wire:
    if isinstance(term, tuple):
        return [to_wire(child) for child in term]
    if not isinstance(term, str):
        return term if type(term) is int else float(term)  # janus knows no numpy number
    if isinstance(term, Opaque):
        return term.value
    if is_string(term):
        return "string", unquote(term)
    return ("variable", term) if is_variable(term) else _TO_PROLOG.get(term, term)


@lru_cache(maxsize=2**14)
def _symbol(name: str) -> Term:
    """A program can make symbols that would read as something else, such as `a b` or `$x`."""
    try:
        is_plain = read_term(name) == name and not is_string(name) and not is_variable(name)
    except PLNError:
        is_plain = False
    return _FROM_PROLOG.get(name, name) if is_plain else _opaque(name, name)


def _opaque(text: str, value: Wire) -> Opaque:
    leaf = Opaque(text or '""')
    leaf.value = value
    return leaf
