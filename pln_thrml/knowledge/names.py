"""Variables named in other formats, as terms that stay text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from pln_thrml.knowledge.terms import Term, quote

YES = frozenset(["yes", "y", "true", "t", "1", "on"])
NO = frozenset(["no", "n", "false", "f", "0", "off"])

_PLAIN = re.compile(r"[^\W\d][\w.-]*")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]*[1-9]")
# The interpreter gives these a meaning, or we read them as the heads of statements.
_RESERVED = frozenset(["True", "False", "Empty", "NotReducible", "Error", "Sentence", "OneOf"])


def as_term(name: str) -> Term:
    """A symbol or a number where that reads back as the same name, and else a string."""
    if _WHOLE_NUMBER.fullmatch(name):
        return int(name)
    if _FRACTION.fullmatch(name) and repr(float(name)) == name:
        return float(name)
    return name if _PLAIN.fullmatch(name) and name not in _RESERVED else quote(name)


def is_yes_no(values: Iterable[str]) -> bool:
    words = {value.casefold() for value in values}
    return words <= YES | NO and bool(words)


class Column(NamedTuple):
    """A proposition if its values are yes and no, and otherwise a `OneOf`."""

    name: Term
    values: tuple[Term, ...]
    yes: int | None
    """Which value means true, for a proposition."""

    @classmethod
    def named(cls, name: str, values: Sequence[str]) -> Self:
        said = [value.casefold() in YES for value in values]
        is_proposition = is_yes_no(values) and sorted(said) == [False, True]
        return cls(
            as_term(name), tuple(map(as_term, values)), said.index(True) if is_proposition else None
        )

    def declaration(self) -> Iterator[Term]:
        if self.yes is None and len(self.values) > 1:
            yield "OneOf", self.name, self.values

    def literals(self) -> list[Term]:
        """What holds for each value."""
        if self.yes is None:
            return [("Is", self.name, value) for value in self.values]
        return [self.name if index == self.yes else ("Not", self.name) for index in range(2)]

    def propositions(self) -> dict[int, Term]:
        """The literals whose probabilities are to be stated."""
        return dict(enumerate(self.literals())) if self.yes is None else {self.yes: self.name}
