"""Questions to the joint model, as MeTTa operations."""

from collections.abc import Sequence

from pln_thrml.errors import PLNError
from pln_thrml.joint import explanation, inference, questions
from pln_thrml.joint.counting import expected_count
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.terms import Term, brief, quote
from pln_thrml.rules.premises import check_count
from pln_thrml_ext.operations.caller import Caller
from pln_thrml_ext.operations.operation import with_caller
from pln_thrml_ext.operations.rules import describe


def _question(
    caller: Caller, arguments: Sequence[Term], name: str
) -> tuple[Knowledge, Term, list[Term]]:
    check_count(len(arguments), ["KB", name], ["KB", name, "GIVEN"])
    kb, term, given = (*arguments, ("given",))[:3]
    if type(given) is not tuple or given[:1] != ("given",):
        raise PLNError(f"GIVEN is {brief(given)}; write (given X (Not Y) …)")
    return caller.knowledge(caller.resolve(kb)), term, list(given[1:])


def query(caller: Caller, *arguments: Term) -> list[Term]:
    session = caller.session
    asked = questions.query(*_question(caller, arguments, "TERM"), session.settings)
    results: list[Term] = [session.answer(asked.conclusion)]
    return results if asked.is_reached else session.unknown(results, arguments[1])


def conclusions(caller: Caller, *arguments: Term) -> list[Term]:
    session = caller.session
    found = questions.conclusions(*_question(caller, arguments, "PATTERN"), session.settings)
    results: list[Term] = [(term, session.answer(conclusion)) for term, conclusion in found]
    return results or session.unknown([], arguments[1])


def count(caller: Caller, *arguments: Term) -> list[Term]:
    return [expected_count(*_question(caller, arguments, "PATTERN"), caller.session.settings)]


def explain(caller: Caller, *arguments: Term) -> list[Term]:
    found = explanation.explain(*_question(caller, arguments, "TERM"), caller.session.settings)
    conflicts = [
        (quote(why), *[s.atom() for s in statements]) for statements, why in found.conflicts
    ]
    report = (
        *describe(found.conclusion),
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
    return caller.session.worded([report], found)


def infer(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["KB"])
    kb = caller.select(arguments[0])
    sentences = inference.inferred_sentences(caller.knowledge(kb), caller.session.settings)
    kb.space.replace_inferred(kb.name, sentences)
    return [()]


OPERATIONS = {
    "thrml-query": with_caller(query, 3),
    "thrml-conclusions": with_caller(conclusions, 3),
    "thrml-count": with_caller(count, 3),
    "thrml-explain": with_caller(explain, 3),
    "thrml-infer!": with_caller(infer, 1),
}
