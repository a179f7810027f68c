"""Between hyperon's atoms and our terms.

This works on hyperonpy's handles, because a wrapper object for each node would triple the cost.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, cast

import hyperonpy as hp
from hyperon import Atom, AtomKind, SExprParser, Tokenizer

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.reader import read_term
from pln_thrml.knowledge.terms import MAX_NESTING, Opaque, Term

_NUMBER = re.compile(r"(-?[0-9]{1,19})|-?(?:[0-9]+[.e][-+.0-9e]+|inf)|NaN|nan")


class Codec:
    """Converts without loss, reading names such as `+` or `True` as one runner does."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._parse = lru_cache(maxsize=2**14)(self._parse_leaf)
        self._read = lru_cache(maxsize=2**14)(self._read_leaf)

    def forget_tokens(self) -> None:
        """Call this when `bind!` may have given a name a new meaning."""
        self._parse.cache_clear()
        self._read.cache_clear()

    def to_term(self, atom: Atom, levels: int = MAX_NESTING) -> Term:
        """Expressions nested deeper than `levels` stay atoms, inside `Opaque` leaves."""
        return self._term(atom.catom, levels, owned=False)

    def to_atom(self, term: Term | Atom, variables: Mapping[str, str] | None = None) -> Atom:
        """A term may hold atoms as leaves. `variables` renames its variables."""
        if type(term) is tuple:
            children = [self.to_atom(child, variables) for child in term]
            return Atom(hp.atom_expr([child.catom for child in children]))
        if type(term) is str:
            if term[0] != "$":
                return self._parse(term)
            return Atom(hp.atom_var_parse_name((variables[term] if variables else term)[1:]))
        # Native numbers, because a native space crashes on many Python ones.
        if isinstance(term, float):
            return Atom(hp.atom_float(term))
        if isinstance(term, int):
            return Atom(hp.atom_int(term))
        return cast(Atom, term.value if isinstance(term, Opaque) else term)

    def _term(self, handle: Any, levels: int, owned: bool = True) -> Term:
        kind = hp.atom_get_metatype(handle)
        term: Term
        if kind == AtomKind.VARIABLE:
            term = "$" + hp.atom_get_name(handle)
        elif kind == AtomKind.EXPR:
            if not levels:
                return _opaque("(…)", handle, owned)
            term = tuple([self._term(child, levels - 1) for child in hp.atom_get_children(handle)])
        else:
            text = hp.atom_to_str(handle)
            if kind == AtomKind.GROUNDED and (number := _NUMBER.fullmatch(text)):
                term = int(text) if number[1] else float(text)
            else:
                read, atom = self._read(text)
                if not (isinstance(read, str) and hp.atom_eq(atom.catom, handle)):
                    return _opaque(text, handle, owned)
                term = read
        if owned:
            hp.atom_free(handle)
        return term

    def _parse_leaf(self, text: str) -> Atom:
        return Atom(hp.CSExprParser(text).parse(self._tokenizer.ctokenizer))

    def _read_leaf(self, text: str) -> tuple[Term | None, Atom]:
        try:
            return read_term(text), SExprParser(text).parse(self._tokenizer)
        except (PLNError, SyntaxError):
            return None, Atom(hp.atom_sym(text))


def _opaque(text: str, handle: Any, owned: bool) -> Opaque:
    if not owned:  # hyperonpy copies an atom only by way of an expression
        holder = Atom(hp.atom_expr([handle]))
        (handle,) = hp.atom_get_children(holder.catom)
    leaf = Opaque(text or '""')
    leaf.value = Atom._from_catom(handle)
    return leaf
