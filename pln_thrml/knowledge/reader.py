"""Reads MeTTa source into terms, as hyperon's parser does, and runs nothing."""

import re
from collections.abc import Iterator

from pln_thrml.errors import PLNError, SourceError
from pln_thrml.knowledge.terms import MAX_NESTING, Term, quote

# Unicode's White_Space. Python's \s also takes the four separators from \x1c.
_SPACE = r"\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_TOKEN = re.compile(
    rf' *+([()\n]|[^{_SPACE}();"$][^{_SPACE}();]*+|"(?:[^"\\]++|\\.)*+"|;[^\n]*+'
    rf'|\$[^{_SPACE}()]*+|")',
    re.DOTALL,
)
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ESCAPE = re.compile(r"\\(?:x([0-7][0-9a-fA-F])|u\{([0-9a-fA-F]{0,8})\}|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "'": "'", '"': '"', "\\": "\\"}


class UnfinishedError(SourceError):
    """The text ends inside an expression or a string."""


def read_terms(text: str, source: object = "<text>") -> Iterator[tuple[int, Term]]:
    """Each top-level term, with the line on which it starts.

    Raises:
        SourceError: With `source`, the line and the cause.
    """
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SourceError(source, line, "this holds a NUL character; save the file as UTF-8")
    known: dict[str, Term] = {}  # equal leaves share one object
    outer: list[list[Term]] = []
    children: list[Term] = []
    line = start = 1
    for token in _TOKEN.findall(text):
        if token == "(":
            if not outer:
                start = line
            elif len(outer) == MAX_NESTING:
                cause = f"brackets nest deeper than the limit of {MAX_NESTING}"
                raise SourceError(source, line, cause)
            outer.append(children)
            children = []
        elif token == ")":
            if not outer:
                raise SourceError(source, line, "this ) closes nothing; remove it")
            term, children = tuple(children), outer.pop()
            if outer:
                children.append(term)
            else:
                yield start, term
        elif token == "\n":
            line += 1
        elif outer and token in known:
            children.append(known[token])
        elif token[0] != ";":
            leaf = _leaf(token, source, line)
            if outer:
                children.append(leaf)
            else:
                yield line, leaf
            if "\n" in token:
                line += token.count("\n")
            else:
                known[token] = leaf
    if outer:
        raise UnfinishedError(source, start, f"this ( is never closed; add {len(outer)} more )")


def read_term(text: str) -> Term:
    """The one term that `text` holds."""
    terms = [term for _, term in read_terms(text)]
    if len(terms) != 1:
        raise PLNError(
            f"{quote(text)} holds {len(terms)} terms; give one, such as (Inheritance a b)"
        )
    return terms[0]


def unquote(leaf: str) -> str:
    """The text that a string leaf holds."""
    return _ESCAPE.sub(_unescape, leaf[1:-1])


def _unescape(escape: re.Match[str]) -> str:
    if escape[3] is not None:
        return _ESCAPED[escape[3]]
    return chr(int(escape[1] or escape[2] or "0", 16)).encode().decode()  # refuses surrogates


def _leaf(token: str, source: object, line: int) -> Term:
    if token[0].isalpha():
        return token
    if token[0] == '"':
        if len(token) == 1:
            raise UnfinishedError(source, line, 'this string is never closed; add a "')
        try:
            return quote(unquote(token))
        except (KeyError, ValueError, OverflowError):
            cause = "this string has an unknown escape; write a backslash as \\\\"
            raise SourceError(source, line, cause) from None
    if token[0] == "$" and "#" in token:
        raise SourceError(source, line, f"the variable {token} holds a #; rename it")
    if not (number := _NUMBER.fullmatch(token)):
        return token
    if number.lastindex:
        return float(token)
    if len(token) > 4000 or not -(2**63) <= int(token) < 2**63:
        raise SourceError(source, line, "this integer does not fit in 64 bits; add .0 to it")
    return int(token)
