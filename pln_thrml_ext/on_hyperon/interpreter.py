"""Hyperon, as the operations see it."""

from collections.abc import Sequence
from functools import cached_property

import hyperon
from hyperon import Atom, G, GroundedAtom, SpaceRef

from pln_thrml.knowledge.named import Name
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Opaque, Term
from pln_thrml_ext.on_hyperon import interrupts
from pln_thrml_ext.on_hyperon.atoms import Codec
from pln_thrml_ext.on_hyperon.native import NativeSpace
from pln_thrml_ext.on_hyperon.space import StoreSpace, ours_behind
from pln_thrml_ext.operations.interpreter import Interpreter, Space


class Hyperon(Interpreter):
    def __init__(self, codec: Codec, context: GroundedAtom) -> None:
        self._codec, self._context = codec, context

    @cached_property
    def home(self) -> Space:
        return self._space(self._context)

    def evaluate(self, term: Term) -> list[Term]:
        call = self._codec.to_atom(("metta", term, "%Undefined%", self._context))
        steps = hyperon.Interpreter(self._context.get_object(), call)
        while steps.has_next():
            interrupts.cancellable(steps.next)
        results = [self._codec.to_term(Atom(handle)) for handle in steps.get_result()]
        return [result for result in results if result != "Empty"]

    def as_space(self, term: Term) -> Space | None:
        atom = space_atom(term)
        return self._space(atom) if atom else None

    def new_space(self, store: Store) -> Term:
        return self._codec.to_term(G(StoreSpace(store, self._codec).share()))

    def _space(self, atom: GroundedAtom) -> Space:
        ours = ours_behind(atom)
        return _OwnSpace(ours.store) if ours else NativeSpace(atom.get_object(), self._codec)


class _OwnSpace(Space):
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self) -> Store:
        return self._store

    def exchange(self, old: Sequence[Term], new: Sequence[Term]) -> None:
        for atom in old:
            self._store.remove(atom)
        for atom in new:
            self._store.add(atom)

    def replace_inferred(self, name: Name, sentences: Sequence[Term]) -> None:
        self._store.replace_inferred(name, sentences)


def space_atom(term: Term) -> GroundedAtom | None:
    atom = term.value if isinstance(term, Opaque) else None
    if not isinstance(atom, GroundedAtom) or str(atom.get_grounded_type()) != "SpaceType":
        return None
    return atom if isinstance(atom.get_object(), SpaceRef) else None
