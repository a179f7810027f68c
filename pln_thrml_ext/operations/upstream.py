"""Upstream PLN's names, as MeTTa operations."""

from collections.abc import Sequence
from functools import cache, partial

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.asking import as_question
from pln_thrml.knowledge.evidence import in_order
from pln_thrml.knowledge.statements import normalise, parse
from pln_thrml.knowledge.terms import Term, brief, is_form, is_ground
from pln_thrml.proofs import search
from pln_thrml.proofs.derived import Derived, conclude
from pln_thrml.proofs.forward import Claim, Forward, Sentence
from pln_thrml.proofs.truth_functions import TRUTH_FUNCTIONS, apply
from pln_thrml.rules.premises import check_count, check_premises
from pln_thrml_ext.operations.caller import Caller
from pln_thrml_ext.operations.operation import Operation, with_caller
from pln_thrml_ext.operations.rules import as_premise
from pln_thrml_ext.operations.session import Session

_LIMITS = {"maxsteps": 100, "taskqueuesize": 10, "beliefqueuesize": 100}
_STRENGTH_TOLERANCE = 0.005
_OTHER_TOLERANCE = 1e-5


def _truth_function(name: str, session: Session, *premises: Term) -> list[Term]:
    conclusion = apply(name, [*map(as_premise, premises)], session.settings)
    return [session.answer(conclusion)] if conclusion else []


def _forward(caller: Caller) -> Forward:
    return Forward(cache(caller.base_rate), caller.session.settings.background)


def _truth_values(values: Sequence[Derived], session: Session) -> list[Term]:
    return list(map(session.answer, conclude(values, session.settings)))


def infer(caller: Caller, *premises: Term) -> list[Term]:
    names = check_count(len(premises), ["X"], ["X", "Y"])
    claims: list[Claim] = []
    for name, premise in zip(names, premises, strict=True):
        if type(premise) is not tuple or len(premise) != 2:
            raise PLNError(f"{name} is {brief(premise)}; give (TERM (stv strength confidence))")
        (value,) = check_premises([as_premise(premise[1])], [name])
        claims.append((normalise(premise[0]), Derived(*value)))
    forward = _forward(caller)
    if len(claims) == 1:
        found = list(forward.from_one(*claims[0]))
    else:  # where both orders fit a rule, the one given says which way the conclusion runs
        x, y = claims
        found = list(forward.from_two(*x, *y)) or list(forward.from_two(*y, *x))
    values = _truth_values([value for _, value in found], caller.session)
    return [(term, value) for (term, _), value in zip(found, values, strict=True)]


def check_limit(name: str, value: Term) -> int:
    if type(value) is not int or value < 0:
        raise PLNError(f"{name} is {brief(value)}; give a whole number, 0 or more")
    return value


def _limits(given: Sequence[Term]) -> list[int]:
    return [*map(check_limit, _LIMITS, given), *list(_LIMITS.values())[len(given) :]]


def query(caller: Caller, *arguments: Term) -> list[Term]:
    short = ["KB", "TERM"]
    forms = short, [*short, "maxsteps"], [*short, *_LIMITS], ["TASKS", "BELIEFS", "TERM", *_LIMITS]
    position = check_count(len(arguments), *forms).index("TERM")
    steps, _, _ = _limits(arguments[position + 1 :])
    effort = search.EFFORT * max(steps // _LIMITS["maxsteps"], 1)
    knowledge = caller.knowledge(caller.resolve(*dict.fromkeys(arguments[:position])))
    asked, session = arguments[position], caller.session
    is_pattern = not is_ground(as_question(asked))
    results: list[Term] = []
    for term, proved in search.prove_matches(knowledge, asked, session.settings, effort):
        found = session.answer(proved), proved.evidence
        results.append((term, *found) if is_pattern and term != asked else found)
    return results or session.unknown([()], asked)


def derive(caller: Caller, *arguments: Term) -> list[Term]:
    short = ["TASKS", "BELIEFS"]
    forms = short, [*short, "maxsteps"], [*short, *_LIMITS], [*short, "steps", *_LIMITS]
    names = check_count(len(arguments), *forms)
    steps, *sizes = _limits(arguments[2:][-3:])
    if "steps" in names:
        steps -= _limits(arguments[2:3])[0] - 1
    given = [
        [
            Sentence(found.term, Derived(found.strength, found.confidence), frozenset(found.ids))
            for atom in caller.sentences(caller.resolve(argument))
            for found in parse(atom)
            if not is_form(found.term, "STV", 1)
        ]
        for argument in arguments[:2]
    ]
    tasks, beliefs = _forward(caller).derive(given[0], given[1], steps, *sizes)
    values = _truth_values([sentence.value for sentence in tasks + beliefs], caller.session)
    atoms = [
        ("Sentence", (sentence.term, value), in_order(sentence.evidence))
        for sentence, value in zip(tasks + beliefs, values, strict=True)
    ]
    return [(tuple(atoms[: len(tasks)]), tuple(atoms[len(tasks) :]))]


def test(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["ACTUAL", "EXPECTED"])
    results = [caller.evaluate(argument) for argument in arguments]
    actual, expected = (found[0] if len(found) == 1 else tuple(found) for found in results)
    if not _agree(actual, expected, _OTHER_TOLERANCE):
        raise PLNError(f"test failed: got {brief(actual)}, expected {brief(expected)}")
    return ["True"]


def _agree(a: Term, b: Term, tolerance: float) -> bool:
    if type(a) is tuple and type(b) is tuple:
        tolerances = [_OTHER_TOLERANCE] * len(a)
        if is_form(a, "stv", 2):
            tolerances[1] = _STRENGTH_TOLERANCE
        return len(a) == len(b) and all(map(_agree, a, b, tolerances))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return abs(a - b) <= tolerance
    return bool(a == b)


OPERATIONS = {name: Operation(partial(_truth_function, name)) for name in TRUTH_FUNCTIONS} | {
    "|-": with_caller(infer, 2, unevaluated=()),
    "|~": with_caller(infer, 2, unevaluated=()),
    "PLN.Query": with_caller(query, 6),
    "PLN.Derive": with_caller(derive, 6, unevaluated=(0, 1)),
    "test": with_caller(test, 2, unevaluated=(0, 1)),
}
