"""Named knowledge bases, which stay apart within one space.

`(InKB ward1 STATEMENT)` belongs to `ward1` alone. A statement outside any `InKB` is shared by all.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import Statement, parse
from pln_thrml.knowledge.terms import Term, brief, is_ground

Name: TypeAlias = Term | None
"""`None` stands for what is shared, and in a question for naming no knowledge base."""

_MOST_SHARED_COPIES = 1_000_000
_MOST_NAMES_SHOWN = 8


def under_name(name: Name, atom: Term) -> Term:
    return atom if name is None else ("InKB", name, atom)


def split_name(atom: Term) -> tuple[Name, Term]:
    """The inverse of `under_name`."""
    if isinstance(atom, tuple) and len(atom) == 3 and atom[0] == "InKB":
        return atom[1], atom[2]
    return None, atom


def parse_named(atom: Term, source: object = None, line: int = 0) -> tuple[Name, list[Statement]]:
    """The statements that an atom makes, and whose they are."""
    name, inner = split_name(atom)
    statements = parse(inner, source, line)
    if name is not None and statements and not is_ground(name):
        raise PLNError(f"the name {brief(name)} has a variable; name the knowledge base in full")
    return name, statements


class NamedKnowledge:
    """A name's statements are indexed with the shared ones when it is first selected."""

    def __init__(self) -> None:
        self.shared = Knowledge()
        self._own: dict[Term, dict[int, Sequence[Statement]]] = {}
        self._selected: dict[Term, Knowledge] = {}

    def __iter__(self) -> Iterator[Statement]:
        yield from self.shared
        for name in self._own:
            yield from self._statements_of(name)

    @property
    def names(self) -> list[Term]:
        return list(self._own)

    def has(self, name: Term) -> bool:
        return name in self._own

    def add(self, key: int, name: Name, statements: Sequence[Statement]) -> None:
        """`key` tells the atom that made the statements from all others."""
        if name is not None and statements:
            self._own.setdefault(name, {})[key] = statements
        for knowledge in self._holding(name):
            for statement in statements:
                knowledge.add(statement)

    def remove(self, key: int, name: Name, statements: Sequence[Statement]) -> None:
        for knowledge in self._holding(name):
            for statement in statements:
                knowledge.remove(statement)
        if name is not None and statements:
            del self._own[name][key]
            if not self._own[name]:
                del self._own[name]
                self._selected.pop(name, None)

    def select(self, name: Name) -> Knowledge:
        """What a question is put to. It need not name the only knowledge base that there is."""
        if name is None:
            if not self._own:
                return self.shared
            if len(self._own) > 1:
                raise PLNError(
                    f"this holds the knowledge bases {self._listed()}; select one, with"
                    " (named KB NAME) in MeTTa, named(NAME) in Python, or --kb NAME"
                )
            (name,) = self._own
        if name not in self._own:
            others = f"choose from {self._listed()}" if self._own else "add some with compileadd"
            raise PLNError(f"no statement is in the knowledge base {brief(name)}; {others}")
        if name not in self._selected:
            if len(self._selected) * len(self.shared.statements) > _MOST_SHARED_COPIES:
                del self._selected[next(iter(self._selected))]
            self._selected[name] = Knowledge([*self.shared, *self._statements_of(name)])
        return self._selected[name]

    def _statements_of(self, name: Term) -> Iterator[Statement]:
        for statements in self._own[name].values():
            yield from statements

    def _holding(self, name: Name) -> list[Knowledge]:
        if name is None:
            return [self.shared, *self._selected.values()]
        return [self._selected[name]] if name in self._selected else []

    def _listed(self) -> str:
        shown = ", ".join(map(brief, self.names[:_MOST_NAMES_SHOWN]))
        more = len(self._own) - _MOST_NAMES_SHOWN
        return f"{shown} and {more:,} more" if more > 0 else shown
