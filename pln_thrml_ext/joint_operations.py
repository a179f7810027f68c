"""Questions to the joint model, as MeTTa operations."""

from pln_thrml.errors import PLNError
from pln_thrml.joint import explanation, inference, questions
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import is_inferred
from pln_thrml.knowledge.terms import Expression, Term, as_expression, brief, quote
from pln_thrml.rules.premises import check_count
from pln_thrml_ext import native
from pln_thrml_ext.caller import Caller
from pln_thrml_ext.operation import Operation
from pln_thrml_ext.rule_operations import answer, describe
from pln_thrml_ext.space import store_behind


def _question(
    caller: Caller, arguments: Expression, name: str
) -> tuple[Knowledge, Term, list[Term]]:
    check_count(len(arguments), ["KB", name], ["KB", name, "GIVEN"])
    kb, term, given = (*arguments, ("given",))[:3]
    if type(given) is not tuple or given[:1] != ("given",):
        raise PLNError(f"GIVEN is {brief(given)}; write (given X (Not Y) …)")
    return caller.knowledge(caller.resolve(kb)), term, list(given[1:])


def query(caller: Caller, *arguments: Term) -> list[Term]:
    asked = questions.query(*_question(caller, arguments, "TERM"), caller.session.settings)
    return [answer(caller.session, asked.conclusion)]


def conclusions(caller: Caller, *arguments: Term) -> list[Term]:
    found = questions.conclusions(*_question(caller, arguments, "PATTERN"), caller.session.settings)
    return [(term, ("stv", value.strength, value.confidence)) for term, value in found]


def explain(caller: Caller, *arguments: Term) -> list[Term]:
    found = explanation.explain(*_question(caller, arguments, "TERM"), caller.session.settings)
    conflicts = [
        (quote(why), *[s.atom() for s in statements]) for statements, why in found.conflicts
    ]
    report = (
        *as_expression(describe(found.conclusion)),
        ("used", *[statement.atom() for statement in found.used]),
        (
            "influence",
            *[(s.atom(), found.influence[s]) for s in found.used if s in found.influence],
        ),
        ("background", found.background),
        ("missing-base-rates", *found.missing_base_rates),
        ("set-aside", *[(statement.atom(), quote(why)) for statement, why in found.set_aside]),
        ("conflicts", *conflicts),
        ("strengths", *found.strengths.items()),
    )
    return [report]


def infer(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["KB"])
    space = caller.resolve(*arguments)
    if isinstance(space, list):
        raise PLNError("KB is a tuple, which cannot hold new atoms; give a space such as &self")
    store = caller.store(space)
    sentences = inference.inferred_sentences(store.knowledge, caller.session.settings)
    if store_behind(space):
        inference.replace_inferred(store, sentences)
    else:
        old = list(filter(is_inferred, store.atoms.terms.values()))
        native.exchange(space, old, sentences, caller.session.codec)
    return [()]


OPERATIONS = {
    "thrml-query": Operation(query, needs_caller=True, unevaluated=1, most_arguments=3),
    "thrml-conclusions": Operation(conclusions, needs_caller=True, unevaluated=1, most_arguments=3),
    "thrml-explain": Operation(explain, needs_caller=True, unevaluated=1, most_arguments=3),
    "thrml-infer!": Operation(infer, needs_caller=True, unevaluated=1, most_arguments=1),
}
