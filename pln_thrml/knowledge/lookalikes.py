"""Atoms that state nothing, though they were probably meant to."""

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.named import split_name
from pln_thrml.knowledge.statements import LINKS, is_inferred, normalise, parse, split_negation
from pln_thrml.knowledge.terms import Term

ADVICE = "looks like a statement, but is not one; write (TERM (stv strength confidence))"

_WRAPPERS = ("Sentence", "compileadd", "set-base-rate")
_TRUTH_HEADS = ("stv", "ctv", "tv")


def looks_like_a_statement(atom: Term) -> bool:
    """For an atom in which no statement was found."""
    name, inner = split_name(atom)
    if is_inferred(inner):
        return False
    if name is not None:
        return True
    match inner:
        case ("=", (_,), (first, *_)):  # a list of sentences under another name than (kb)
            return isinstance(first, tuple) and _has_truth_value(first, levels=2)
        case ("=" | "@doc", *_):
            return False
        case (":", _, term):
            return _is_link(term)
        case (":", _, _, _):
            return True
        case (head, *_):
            is_wrapped = head in _WRAPPERS or _is_link(head)
            return is_wrapped or _is_link(inner) or _has_truth_value(inner, levels=2)
    return False


def is_meant_as_a_statement(atom: Term) -> bool:
    """Whether it is one, valid or not, or looks like one. Anything else may be a call."""
    try:
        return looks_like_a_statement(atom) or bool(parse(atom))
    except PLNError:
        return True


def _is_link(term: Term) -> bool:
    """With any number of ends."""
    link, _ = split_negation(normalise(term))
    return isinstance(link, tuple) and len(link) > 1 and link[0] in LINKS


def _has_truth_value(term: Term, levels: int) -> bool:
    if not isinstance(term, tuple) or not term:
        return False
    if isinstance(term[0], str) and term[0].lower() in _TRUTH_HEADS:
        return True
    return levels > 0 and any(_has_truth_value(child, levels - 1) for child in term)
