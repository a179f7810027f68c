"""Making, loading and saving knowledge bases, as MeTTa operations."""

from collections import Counter

from hyperon import G

from pln_thrml import knowledge_base
from pln_thrml.knowledge.statements import parse
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.knowledge.unification import renamed
from pln_thrml.rules.premises import check_count
from pln_thrml_ext.caller import Caller
from pln_thrml_ext.operation import Operation
from pln_thrml_ext.session import Session
from pln_thrml_ext.space import StoreSpace, store_behind


def as_atom(session: Session, store: Store) -> Term:
    atom: Term = G(StoreSpace(store, session.codec).share())
    return atom


def new(session: Session, *arguments: Term) -> list[Term]:
    check_count(len(arguments), [])
    return [as_atom(session, Store())]


def load(session: Session, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["FILE"])
    store = Store()
    store.load(session.path(arguments[0]))
    return [as_atom(session, store)]


def learn(session: Session, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["FILE"])
    return [as_atom(session, knowledge_base.learn(session.path(arguments[0])).store)]


def save(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["KB", "FILE"])
    kb, path = caller.resolve(arguments[0]), caller.session.path(arguments[1])
    if isinstance(kb, list):
        store = Store(kb)
    elif not (store := store_behind(kb)):  # type: ignore[assignment]
        stated = [atom for atom in caller.store(kb).atoms.terms.values() if parse(atom)]
        own = [caller.session.codec.to_term(atom) for atom in kb.get_object().get_atoms()]
        listed = Counter(show(renamed(atom)) for atom in own)
        store = Store(own + [atom for atom in stated if not listed[show(renamed(atom))]])
    store.save(path)
    return [()]


OPERATIONS = {
    "thrml-kb": Operation(new),
    "thrml-load": Operation(load),
    "thrml-learn": Operation(learn),
    "thrml-save": Operation(save, needs_caller=True, unevaluated=1, most_arguments=2),
}
