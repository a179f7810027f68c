"""`ForAll`, `Exists`, and the variables that only a conclusion has.

What a statement concludes loses its quantifiers when it is read: a variable that stands for someone
becomes a Skolem term, and any other holds for all values. An `Exists` in a premise or a question
stays, and is *closed*: its variables become placeholders, which nothing binds until it is opened.
"""

from collections.abc import Collection, Iterator
from hashlib import blake2b
from typing import TypeGuard

from pln_thrml.knowledge.arithmetic import with_whole_numbers
from pln_thrml.knowledge.terms import Expression, Term, depth, is_form, is_variable, leaves, show
from pln_thrml.knowledge.unification import renamed, substitute, variables

SOMEONE = "Someone"
"""Heads a Skolem term: `(Someone NAME ARGUMENT …)`."""

_QUANTIFIERS = ("Exists", "ForAll")
_JOINERS = ("And", "Or", "Conclusions")


def is_quantified(term: Term) -> TypeGuard[Expression]:
    """Whether it is `(Exists VARIABLES BODY)` or `(ForAll VARIABLES BODY)`, and not yet closed."""
    if type(term) is not tuple or len(term) != 3 or term[0] not in _QUANTIFIERS:
        return False
    return all(map(is_variable, _bound_by(term)))


def is_closed_exists(term: Term) -> TypeGuard[Expression]:
    return is_form(term, "Exists", 2) and type(term[1]) is _Placeholders


def has_exists(term: Term) -> bool:
    return any(type(leaf) is _Placeholders for leaf in leaves(term))


class _Placeholders(str):
    """The variables of a closed `Exists`, as one leaf: the depth of its body, and their names."""

    def of(self) -> dict[str, str]:
        """The placeholder of each variable. No source text gives a symbol with a space."""
        level, *names = self.split()
        return {name: f"{level} {name}" for name in names}


def closed(term: Term) -> Term:
    """`term` with placeholders for the variables of each `Exists`."""
    if type(term) is not tuple:
        return term
    term = tuple([closed(child) for child in term])
    if not is_quantified(term) or term[0] != "Exists":
        return term
    placeholders = _Placeholders(" ".join([str(depth(term[2])), *_bound_by(term)]))
    return "Exists", placeholders, substitute(term[2], placeholders.of())


def opened(exists: Expression) -> Term:
    """The body of a closed `Exists`, with new variables. Its instances are the witnesses."""
    placeholders = exists[1].of().values()
    return substitute(exists[2], {name: f"$witness#{name}" for name in placeholders})


def as_written(term: Term) -> Term:
    """The inverse of `closed`."""
    if type(term) is not tuple:
        return term
    term = tuple([as_written(child) for child in term])
    if not is_closed_exists(term):
        return term
    names = {placeholder: name for name, placeholder in term[1].of().items()}
    return "Exists", tuple(names.values()), substitute(term[2], names)


def skolemised(statement: Term) -> Term:
    """A statement with no quantifier in what it concludes.

    A Skolem term is named after the statement's content, so it is the same after saving and
    loading. Its arguments are the variables that the conclusion shares with the premises.
    """
    content = show(renamed(with_whole_numbers(statement)))
    name = "s" + blake2b(content.encode(), digest_size=4).hexdigest()
    return _Skolemiser(name).concluded(statement, known=set(), is_consequent=False)


def unbound_in_conclusion(link: Term) -> list[str]:
    """The variables of an implication that none of its antecedents has."""
    known: set[str] = set()
    while is_form(link, "Implication", 2):
        known.update(variables(link[1]))
        link = link[2]
    return [name for name in variables(link) if name not in known]


class _Skolemiser:
    def __init__(self, name: str) -> None:
        self._name = name
        self._count = 0

    def concluded(
        self, term: Term, known: set[str], is_consequent: bool, is_affirmed: bool = True
    ) -> Term:
        """`known` are the variables that hold for all values."""
        if is_consequent and (unknown := [v for v in _free(term) if v not in known]):
            term = self._with_someone(term, unknown, known)
        if type(term) is not tuple or not term:
            return term
        if is_quantified(term):
            if (term[0] == "Exists") == is_affirmed:
                body = self._with_someone(term[2], _bound_by(term), {*_free(term)})
            else:
                body, known = term[2], known | {*_bound_by(term)}
            return self.concluded(body, known, False, is_affirmed)
        if is_form(term, "Implication", 2):
            known = known | {*variables(closed(term[1]))}
            return *term[:2], self.concluded(term[2], known, is_consequent=True)
        if is_form(term, "Not", 1):
            is_link = is_form(term[1], "Implication", 2)
            return "Not", self.concluded(term[1], known, False, is_link or not is_affirmed)
        if term[0] in _JOINERS:
            return term[0], *[self.concluded(part, known, False, is_affirmed) for part in term[1:]]
        return term

    def _with_someone(self, term: Term, names: Collection[str], known: set[str]) -> Term:
        arguments = [name for name in variables(term) if name in known]
        someone: dict[str, Term] = {}
        for name in names:
            self._count += 1
            someone[name] = SOMEONE, f"{self._name}-{self._count}", *arguments
        return substitute(term, someone)


def _bound_by(quantified: Expression) -> Expression:
    names = quantified[1]
    return names if type(names) is tuple else (names,)


def _free(term: Term) -> list[str]:
    """The variables of a formula, apart from those of its quantifiers and of rules within it."""
    return list(dict.fromkeys(_free_occurrences(term)))


def _free_occurrences(term: Term) -> Iterator[str]:
    match term:
        case ("Exists" | "ForAll", _, body) if is_quantified(term):
            yield from (name for name in _free(body) if name not in _bound_by(term))
        case ("Implication" | "Equivalence" | "BiImplication", _, _):
            return
        case ("And" | "Or" | "Not" | "Conclusions", *parts):
            for part in parts:
                yield from _free_occurrences(part)
        case _:
            yield from variables(term)
