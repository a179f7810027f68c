"""PeTTa, as the operations see it.

Prolog holds every space, so `match` and `add-atom` stay PeTTa's own. We keep a store that mirrors
each space that is asked about, and bring it up to date from the changes that Prolog has noted.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import TypeAlias

from pln_thrml.errors import LimitError
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term, brief, leaves
from pln_thrml_ext.on_petta.wire import RESPELLED, Wire, to_term, to_wire
from pln_thrml_ext.operations.interpreter import Interpreter, Space

MOST_PARTS = 1024
"""Of one atom, which becomes the arguments of one Prolog clause."""

Prolog: TypeAlias = Callable[..., Wire]
"""`prolog(name, *arguments)` calls a predicate of binding.pl, and gives its last argument."""


class Mirror(Space):
    def __init__(self, prolog: Prolog, name: str, store: Store | None = None) -> None:
        self._prolog, self._name, self._store = prolog, name, store

    def read(self) -> Store:
        # If this is interrupted, the changes are lost, so the next read must start afresh.
        store, self._store = self._store, None
        if store is None or not self._catch_up(store):
            store = Store(map(to_term, self._prolog("space_atoms", self._name)))
        self._store = store
        return store

    def exchange(self, old: Sequence[Term], new: Sequence[Term]) -> None:
        self._prolog("exchange", self._name, to_wire(tuple(old)), to_wire(tuple(new)))

    def _catch_up(self, store: Store) -> bool:
        """Returns whether the changes could be followed."""
        for change, atom in self._prolog("changes", self._name):
            if change == "added":
                store.add(to_term(atom))
            elif change != "removed" or not store.remove(to_term(atom)):
                return False
        return True


class PeTTa(Interpreter):
    def __init__(self, prolog: Prolog) -> None:
        self._prolog = prolog
        self._mirrors: dict[str, Mirror] = {}
        self._numbers = count(1)

    @property
    def home(self) -> Space:
        return self._mirror("&self")

    def evaluate(self, term: Term) -> list[Term]:
        return list(map(to_term, self._prolog("evaluate", to_wire(term))))

    def as_space(self, term: Term) -> Space | None:
        return self._mirror(term) if type(term) is str and term.startswith("&") else None

    def new_space(self, store: Store) -> Term:
        """The store becomes the mirror, as it knows the file and line of each statement."""
        name, atoms = f"&thrml-{next(self._numbers)}", tuple(store.atoms.terms.values())
        for atom in atoms:
            if isinstance(atom, tuple) and len(atom) > MOST_PARTS:
                raise LimitError(
                    f"{brief(atom)} has more than the {MOST_PARTS:,} parts that an atom in"
                    " PeTTa's spaces may have; group them in brackets"
                )
        self._prolog("new_space", name, to_wire(atoms))
        if RESPELLED.isdisjoint(leaves(atoms)):
            self._mirrors[name] = Mirror(self._prolog, name, store)
        return name

    def rename(self, old: str, new: str) -> None:
        """What `bind!` does with one of our spaces, as PeTTa knows a space only by its name."""
        store = self._mirror(old).read()
        self._prolog("move_space", old, new)
        del self._mirrors[old]
        self._mirrors[new] = Mirror(self._prolog, new, store)

    def _mirror(self, name: str) -> Mirror:
        if name not in self._mirrors:
            self._mirrors[name] = Mirror(self._prolog, name)
        return self._mirrors[name]
