"""Reading hyperon's own spaces safely.

Past 1,024 distinct leaves, reading one aborts the process or returns the wrong atoms, and nothing
tells in advance. So a forked child reads first, and we read only if it came through.
"""

import faulthandler
import os
import resource
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property

from hyperon import Atom, SpaceRef, atoms_are_equivalent

from pln_thrml.errors import LimitError
from pln_thrml.knowledge.named import parse_named
from pln_thrml.knowledge.reader import read_terms
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term, is_ground
from pln_thrml.knowledge.unification import renamed
from pln_thrml_ext.on_hyperon import interrupts
from pln_thrml_ext.on_hyperon.atoms import Codec
from pln_thrml_ext.operations.interpreter import Space

MOST_LEAVES = 1024
_DEFINITIONS = [term for _, term in read_terms("(= (STV $a) $b) (= (kb) $a)")]
_STATEMENTS = _DEFINITIONS + [
    term
    for _, term in read_terms(
        "($a $b) (Sentence $a $b) (: $a $b $c) (.tv $a $b) (≞ $a $b) (OneOf $a $b) (InKB $a $b)"
    )
]


class NativeSpace(Space):
    """A native space during one call. Reading raises `LimitError` if it has outgrown its index."""

    def __init__(self, reference: SpaceRef, codec: Codec) -> None:
        self._reference, self._codec = reference, codec

    def read(self) -> Store:
        return self._statements

    def read_definitions(self) -> Store:
        return self._matching(_DEFINITIONS)

    def read_whole(self) -> Store:
        """Its own atoms, and the statements of the files that it imported."""
        stated = [atom for atom in self.read().atoms.terms.values() if parse_named(atom)[1]]
        own = [self._codec.to_term(atom) for atom in self._reference.get_atoms()]
        listed = set(map(renamed, own))
        return Store(own + [atom for atom in stated if renamed(atom) not in listed])

    def add(self, atom: Term) -> None:
        self._reference.add_atom(self._codec.to_atom(atom))

    def exchange(self, old: Sequence[Term], new: Sequence[Term]) -> None:
        """Nothing changes if the space would then be unreadable."""
        kept = set(old) & set(new)
        gone, added = ([t for t in terms if t not in kept] for terms in (old, new))

        def change() -> None:
            for term in gone:
                self._remove(term)
            for term in added:
                self.add(term)

        if not _is_sound(self._reference, list(map(self._codec.to_atom, _STATEMENTS)), change):
            raise _outgrown("with these statements the space would hold")
        interrupts.uninterrupted(change)

    def _remove(self, term: Term) -> None:
        """Hyperon wants the variables under their stored names, which a match does not give."""
        atom = self._codec.to_atom(term)
        if not is_ground(term):
            stored = self._reference.get_atoms()
            atom = next((other for other in stored if atoms_are_equivalent(other, atom)), atom)
        self._reference.remove_atom(atom)

    @cached_property
    def _statements(self) -> Store:
        return self._matching(_STATEMENTS)

    def _matching(self, patterns: Sequence[Term]) -> Store:
        """Unlike `get_atoms`, this finds the atoms of imported files too."""
        queries = list(map(self._codec.to_atom, patterns))
        if not _is_sound(self._reference, queries):
            raise _outgrown("this space holds")
        return Store(map(self._codec.to_term, _matches(self._reference, queries)))


def _outgrown(subject: str) -> LimitError:
    return LimitError(
        f"{subject} more than {MOST_LEAVES:,} distinct symbols and numbers, which hyperon's own"
        ' space cannot hold; keep the statements in (thrml-load "file.metta") or (thrml-kb),'
        " or use pln-thrml run"
    )


def _matches(space: SpaceRef, queries: list[Atom]) -> list[Atom]:
    return [atom for query in queries for atom in space.subst(query, query)]


def _is_sound(
    space: SpaceRef, queries: list[Atom], change: Callable[[], None] = lambda: None
) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of forking with threads; the child uses none of them
        child = os.fork()
    if child:
        return os.waitpid(child, 0)[1] == 0
    sound = False
    try:
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os.environ["RUST_BACKTRACE"] = "0"
        change()
        space.atom_count()
        sound = not any(space.query(atom).is_empty() for atom in _matches(space, queries))
    finally:
        os._exit(not sound)
