"""Making, loading, saving and adding to knowledge bases, as MeTTa operations."""

from pln_thrml import knowledge_base
from pln_thrml.knowledge.named import under_name
from pln_thrml.knowledge.observing import observation
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term
from pln_thrml.rules.premises import check_count, check_premises
from pln_thrml_ext.operations.caller import Caller
from pln_thrml_ext.operations.operation import with_caller
from pln_thrml_ext.operations.rules import as_premise


def new(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), [])
    return [caller.interpreter.new_space(Store())]


def load(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["FILE"])
    loaded = knowledge_base.load(caller.session.path(arguments[0]))
    return [caller.interpreter.new_space(loaded.store)]


def learn(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["FILE"])
    learned = knowledge_base.learn(caller.session.path(arguments[0]))
    return [caller.interpreter.new_space(learned.store)]


def save(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["KB", "FILE"])
    kb, path = caller.resolve(arguments[0]), caller.session.path(arguments[1])
    if isinstance(kb, list):
        Store(kb).save(path)
    else:
        kb.space.read_whole().save(path, kb.name)
    return [()]


def observe(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["KB", "TERM", "TRUTH"])
    kb, term, truth = arguments
    (value,) = check_premises([as_premise(truth)], ["TRUTH"])
    space, name = caller.select(kb)
    space.exchange([], [under_name(name, observation(term, ("stv", *value)))])
    return [()]


OPERATIONS = {
    "thrml-kb": with_caller(new, 0),
    "thrml-load": with_caller(load, 1, unevaluated=()),
    "thrml-learn": with_caller(learn, 1, unevaluated=()),
    "thrml-save": with_caller(save, 2),
    "thrml-observe": with_caller(observe, 3),
}
