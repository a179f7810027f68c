"""Variables: finding, binding and renaming them."""

from collections.abc import Mapping
from typing import TypeAlias, overload

from pln_thrml.knowledge.terms import Expression, Term, is_variable, leaves

Bindings: TypeAlias = dict[str, Term]


def variables(term: Term) -> list[str]:
    """Each variable once, in order of appearance."""
    return list(dict.fromkeys([leaf for leaf in leaves(term) if is_variable(leaf)]))


def unify(a: Term, b: Term, bindings: Bindings) -> bool:
    """Extend `bindings` so that the terms are equal. On failure they hold rubbish."""
    while type(a) is str and a in bindings:
        a = bindings[a]
    while type(b) is str and b in bindings:
        b = bindings[b]
    if type(a) is tuple and type(b) is tuple:
        return len(a) == len(b) and all(map(unify, a, b, [bindings] * len(a)))
    if a == b:
        return True
    if not is_variable(a):
        a, b = b, a
    if not is_variable(a) or (type(b) is tuple and a in leaves(substitute(b, bindings))):
        return False
    bindings[a] = b
    return True


@overload
def substitute(term: Expression, bindings: Mapping[str, Term]) -> Expression: ...
@overload
def substitute(term: Term, bindings: Mapping[str, Term]) -> Term: ...
def substitute(term: Term, bindings: Mapping[str, Term]) -> Term:
    if type(term) is tuple:
        return tuple([substitute(child, bindings) for child in term])
    if type(term) is str and term in bindings:
        return substitute(bindings[term], bindings)
    return term


def renamed(term: Term, tag: object = "") -> Term:
    """`term` with numbered variables that no source text, and no other tag, can give."""
    names: dict[Term, str] = {
        name: f"${tag}#{number}" for number, name in enumerate(variables(term))
    }

    def rename(part: Term) -> Term:
        return tuple(map(rename, part)) if type(part) is tuple else names.get(part, part)

    return rename(term) if names else term
