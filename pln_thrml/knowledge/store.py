"""A multiset of atoms of any size, and the knowledge that they state."""

import gc
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from pln_thrml.errors import PLNError, SourceError
from pln_thrml.knowledge import lookalikes
from pln_thrml.knowledge.files import FilePath, read_entries, read_text, write_atomically
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.named import Name, NamedKnowledge, parse_named, split_name, under_name
from pln_thrml.knowledge.statements import Statement, is_inferred, parse
from pln_thrml.knowledge.terms import Opaque, Term, brief, is_form, leaves, show
from pln_thrml.knowledge.unification import renamed


class _Parsed(NamedTuple):
    atom: Term
    line: int
    name: Name
    statements: list[Statement]


class Store:
    def __init__(self, atoms: Iterable[Term] = ()) -> None:
        self.atoms: TermIndex[int] = TermIndex()
        self.statements = NamedKnowledge()
        self.statement_count = 0
        """The two halves of a `CTV` count as one."""
        self.faults: dict[int, str] = {}
        """What is wrong with each atom that is a statement, but not a valid one."""
        self.lookalikes: dict[int, str] = {}
        """The same for each atom that only resembles a statement, and so is inert."""
        self._keys = count()
        for atom in atoms:
            self.add(atom)

    def knowledge(self, name: Name = None) -> Knowledge:
        """The statements of one named knowledge base, and the shared ones.

        Raises:
            PLNError: One of them is faulty, or the name does not settle which are meant.
        """
        if fault := self._first_fault(name):
            raise PLNError(fault)
        return self.statements.select(name)

    def has_name(self, name: Term) -> bool:
        """Whether a statement stands under that name, even a faulty one."""
        faulty = (split_name(self.atoms.terms[key])[0] for key in self.faults)
        return self.statements.has(name) or name in faulty

    def atoms_of(self, name: Name) -> list[Term]:
        """The atoms of one named knowledge base and the shared ones, or all if none is named."""
        return [atom for atom in self.atoms.terms.values() if _is_seen_from(name, atom)]

    def inferred(self, name: Name) -> dict[int, Term]:
        """The conclusions that are stored under a name, by their keys."""
        found = {}
        for key, atom in self.atoms.terms.items():
            owner, inner = split_name(atom)
            if owner == name and is_inferred(inner):
                found[key] = atom
        return found

    def add(self, atom: Term, source: object = None, line: int = 0) -> None:
        """Add any atom, as a space must. A faulty statement stops all reasoning until removed."""
        try:
            parsed = _Parsed(atom, line, *parse_named(atom, source, line))
        except PLNError as error:
            self.atoms.add(key := next(self._keys), atom)
            self.faults[key] = _placed(str(error), source, line)
        else:
            self._enter(parsed, source)

    def adopt(self, other: "Store") -> None:
        """Take on the statements of another store, but not its atoms."""
        for atom in other.atoms.terms.values():
            self.statements.add(next(self._keys), *parse_named(atom))

    def remove(self, atom: Term) -> bool:
        """Remove one copy of an atom, whatever its variables are called, if there is any."""
        wanted = renamed(atom)
        for key in self.atoms.candidates(atom):
            if renamed(self.atoms.terms[key]) == wanted:
                self.discard(key)
                return True
        return False

    def discard(self, key: int) -> None:
        if self.faults.pop(key, None) is None:
            name, statements = parse_named(self.atoms.terms[key])
            self.statements.remove(key, name, statements)
            self.statement_count -= _counted(statements)
        self.lookalikes.pop(key, None)
        self.atoms.remove(key)

    def replace_inferred(self, name: Name, sentences: Iterable[Term]) -> None:
        """Swap the conclusions that are stored under a name for new ones, in one step."""
        gone = self.inferred(name)
        index: TermIndex[int] = TermIndex()
        index.terms = {key: atom for key, atom in self.atoms.terms.items() if key not in gone}
        index.terms |= {next(self._keys): under_name(name, sentence) for sentence in sentences}
        self.atoms = index

    def read(self, text: str, source: object, name: Name = None) -> None:
        """Add all the atoms of a text under a name, or none if one is faulty. Calls are skipped."""
        with paused_collector():
            for parsed in _data(text, source, name):
                self._enter(parsed, source)

    def load(self, path: FilePath) -> None:
        with paused_collector():
            self.read(read_text(path), path)
            if not gc.get_freeze_count():  # age it all at once, which saves two walks over it
                gc.freeze()
                gc.unfreeze()

    def save(self, path: FilePath, name: Name = None) -> None:
        """Write `atoms_of(name)`, one a line, atomically."""
        atoms = self.atoms_of(name)
        for atom in atoms:
            if atom == "!" or any(type(leaf) is Opaque or leaf != leaf for leaf in leaves(atom)):
                raise PLNError(f"{brief(atom)} cannot be written as MeTTa text; remove it to save")
        if fault := self._first_fault(name):
            raise PLNError(f"the file would not load, because {fault}")
        write_atomically(path, "".join([f"{show(atom)}\n" for atom in atoms]).encode())

    def _first_fault(self, name: Name) -> str | None:
        for key, fault in self.faults.items():
            if _is_seen_from(name, self.atoms.terms[key]):
                return fault
        return None

    def _enter(self, parsed: _Parsed, source: object) -> None:
        atom, line, name, statements = parsed
        self.atoms.add(key := next(self._keys), atom)
        if statements:
            self.statements.add(key, name, statements)
            self.statement_count += _counted(statements)
        elif lookalikes.looks_like_a_statement(atom):
            self.lookalikes[key] = _placed(f"{brief(atom)} {lookalikes.ADVICE}", source, line)


def pinned_rate(name: Term, pattern: Term, truth: Term) -> Term:
    """The atom that `(set-base-rate NAME PATTERN TRUTH)` adds."""
    return under_name(name, ("=", ("STV", pattern), truth))


def _is_seen_from(name: Name, atom: Term) -> bool:
    return name is None or split_name(atom)[0] in (None, name)


def _counted(statements: list[Statement]) -> int:
    return 1 if len(statements) == 1 else sum(not found.is_otherwise for found in statements)


def _placed(message: str, source: object, line: int) -> str:
    return f"{source}:{line}: {message}" if source else message


def _data(text: str, source: object, name: Name) -> list[_Parsed]:
    """Of several `!(set-base-rate …)` for one pattern, the last stands."""
    found: list[_Parsed] = []
    rates: dict[Term, _Parsed] = {}

    def parsed(atom: Term, line: int) -> _Parsed:
        if name is not None and split_name(atom)[0] is None:
            atom = under_name(name, atom)
        return _Parsed(atom, line, *parse_named(atom, source, line))

    for line, atom, is_call in read_entries(text, source):
        try:
            if not is_call:
                found.append(parsed(atom, line))
            elif is_form(atom, "set-base-rate", 3):
                rates[renamed(atom[1:3])] = parsed(pinned_rate(*atom[1:]), line)
            elif _adds_a_statement(atom):
                advice = f"loading runs no calls; write out the statement that {brief(atom)} adds"
                warnings.warn(f"{source}:{line}: {advice}", stacklevel=1)
        except PLNError as error:
            raise SourceError(source, line, str(error)) from None
    return found + list(rates.values())


def _adds_a_statement(call: Term) -> bool:
    match call:
        case ("add-atom", _, atom):
            return bool(parse(split_name(atom)[1]))
        case ("thrml-observe" | "compileadd", *_):
            return True
    return False


@contextmanager
def paused_collector() -> Iterator[None]:
    """Bulk work makes millions of tuples and no cycles; collecting would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
