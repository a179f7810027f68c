"""Our store as a hyperon space. An exception in any of its methods would abort the process."""

from collections.abc import Iterator
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

from hyperon import AbstractSpace, Atom, Bindings, BindingsSet, G, SpaceRef

from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term, is_ground
from pln_thrml.knowledge.unification import variables
from pln_thrml_ext.on_hyperon.atoms import Codec
from pln_thrml_ext.operations.session import Session

_GLANCE = 2  # levels; the interpreter asks about every expression, and most match nothing
_fresh_ids = count(2**48)  # far above those that hyperon gives its own variables
_spaces: WeakValueDictionary[str, "StoreSpace"] = WeakValueDictionary()


class StoreSpace(AbstractSpace):
    def __init__(self, store: Store, codec: Codec, session: Session | None = None) -> None:
        """The `&self` of a runner may bring the session that its operations are to use."""
        self.store, self.codec, self.session = store, codec, session

    def share(self) -> SpaceRef:
        """Hand the space to hyperon, which then keeps it alive."""
        reference = SpaceRef(self)
        _spaces[str(G(reference))] = self
        return reference

    def query(self, query_atom: Atom) -> BindingsSet:
        pattern = self.codec.to_term(query_atom, _GLANCE)
        results: BindingsSet = BindingsSet.empty()
        if type(pattern) is tuple and pattern[:1] == (",",):
            found = self._join(query_atom.get_children()[1:])  # type: ignore[attr-defined]
        elif self.store.atoms.has_candidates(pattern):
            found = self._matches(query_atom)
        else:
            return results
        for bindings in found:
            results.push(bindings)
        return results

    def add(self, atom: Atom) -> None:
        self.store.add(self.codec.to_term(atom))

    def remove(self, atom: Atom) -> bool:
        return self.store.remove(self.codec.to_term(atom))

    def replace(self, atom: Atom, replacement: Atom) -> bool:
        if removed := self.remove(atom):
            self.add(replacement)
        return removed

    def atom_count(self) -> int:
        return len(self.store.atoms.terms)

    def atoms_iter(self) -> Iterator[Atom]:
        # A list, because hyperon borrows each atom after the iterator has let go of it.
        return iter([self.codec.to_atom(term) for term in self.store.atoms.terms.values()])

    def _matches(self, query: Atom) -> list[Bindings]:
        pattern = self.codec.to_term(query)
        wanted = [self.codec.to_atom(name) for name in variables(pattern)]
        found = []
        for key in self.store.atoms.candidates(pattern):
            term = self.store.atoms.terms[key]
            stored = self.codec.to_atom(term, None if is_ground(term) else _fresh_names(term))
            for bindings in stored.match_atom(query).iterator():
                bindings.narrow_vars(wanted)
                found.append(bindings)
        return found

    def _join(self, queries: list[Atom]) -> list[Bindings]:
        partial = [Bindings()]
        for query in queries:
            pattern = self.codec.to_term(query)
            partial = [
                merged
                for known in partial
                for bindings in self._matches(self._filled(pattern, known))
                for merged in bindings.merge(known).iterator()
            ]
        return partial

    def _filled(self, pattern: Term, known: Bindings) -> Atom:
        def fill(term: Term) -> Term | Atom:
            if type(term) is tuple:
                return tuple(map(fill, term))
            variable: Any = None if is_ground(term) else self.codec.to_atom(term)
            return (variable and known.resolve(variable)) or term

        return self.codec.to_atom(fill(pattern))


def _fresh_names(term: Term) -> dict[str, str]:
    return {name: f"{name.partition('#')[0]}#{next(_fresh_ids)}" for name in variables(term)}


def ours_behind(space: Atom) -> StoreSpace | None:
    """This goes by the printed address, as `get_payload` aborts on a native space."""
    return _spaces.get(str(space).removeprefix("ModuleSpace(").removesuffix(")"))
