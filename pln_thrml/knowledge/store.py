"""A multiset of atoms of any size, and the knowledge that they state."""

import gc
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from pln_thrml.errors import PLNError, SourceError
from pln_thrml.knowledge.files import FilePath, read_entries, read_text, write_atomically
from pln_thrml.knowledge.index import TermIndex
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import Statement, parse
from pln_thrml.knowledge.terms import Opaque, Term, brief, is_form, leaves, show
from pln_thrml.knowledge.unification import renamed


class Store:
    def __init__(self, atoms: Iterable[Term] = ()) -> None:
        self.atoms: TermIndex[int] = TermIndex()
        self._keys = count()
        self._knowledge = Knowledge()
        self.faults: dict[int, str] = {}
        for atom in atoms:
            self.add(atom)

    @property
    def knowledge(self) -> Knowledge:
        """The statements.

        Raises:
            PLNError: An atom looks like a statement, but is not a valid one.
        """
        for fault in self.faults.values():
            raise PLNError(fault)
        return self._knowledge

    def add(self, atom: Term, source: object = None, line: int = 0) -> None:
        """Add any atom, as a space must. A faulty statement stops all reasoning until removed."""
        key = next(self._keys)
        self.atoms.add(key, atom)
        try:
            for statement in parse(atom, source, line):
                self._knowledge.add(statement)
        except PLNError as error:
            self.faults[key] = f"{source}:{line}: {error}" if source else str(error)

    def remove(self, atom: Term) -> bool:
        """Remove one copy of an atom, whatever its variables are called, if there is any."""
        wanted = show(renamed(atom))
        for key in self.atoms.candidates(atom):
            if show(renamed(self.atoms.terms[key])) == wanted:
                self.discard(key)
                return True
        return False

    def discard(self, key: int) -> None:
        if self.faults.pop(key, None) is None:
            for statement in parse(self.atoms.terms[key]):
                self._knowledge.remove(statement)
        self.atoms.remove(key)

    def exchange(self, keys: Iterable[int], atoms: Iterable[Term]) -> None:
        """Remove some atoms and add others, none of which state anything, in one step."""
        gone = set(keys)
        index: TermIndex[int] = TermIndex()
        index.terms = {key: atom for key, atom in self.atoms.terms.items() if key not in gone}
        index.terms |= zip(self._keys, atoms, strict=False)
        self.atoms = index

    def read(self, text: str, source: object) -> None:
        """Add all the atoms of a text, or none if one is faulty. Calls are skipped."""
        with paused_collector():
            for atom, statements in list(_data(text, source)):
                self.atoms.add(next(self._keys), atom)
                for statement in statements:
                    self._knowledge.add(statement)

    def load(self, path: FilePath) -> None:
        with paused_collector():
            self.read(read_text(path), path)
            if not gc.get_freeze_count():  # age it all at once, which saves two walks over it
                gc.freeze()
                gc.unfreeze()

    def save(self, path: FilePath) -> None:
        """Write one atom a line, atomically."""
        for atom in self.atoms.terms.values():
            if atom == "!" or any(type(leaf) is Opaque or leaf != leaf for leaf in leaves(atom)):
                raise PLNError(f"{brief(atom)} cannot be written as MeTTa text; remove it to save")
        for fault in self.faults.values():
            raise PLNError(f"the file would not load, because {fault}")
        lines = [f"{show(atom)}\n" for atom in self.atoms.terms.values()]
        write_atomically(path, "".join(lines).encode())


def _data(text: str, source: object) -> Iterator[tuple[Term, list[Statement]]]:
    for line, atom, is_call in read_entries(text, source):
        try:
            if not is_call:
                yield atom, parse(atom, source, line)
            elif is_form(atom, "add-atom", 2) and parse(atom[2]):
                advice = "loading runs no calls; write this statement without !(add-atom …)"
                warnings.warn(f"{source}:{line}: {advice}", stacklevel=1)
        except PLNError as error:
            raise SourceError(source, line, str(error)) from None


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
