"""PeTTaChainer's names, as MeTTa operations. Its questions go to the joint model."""

from collections.abc import Iterator
from itertools import count

from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import PLNError, UnmentionedError
from pln_thrml.joint import questions
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.lookalikes import is_meant_as_a_statement
from pln_thrml.knowledge.named import parse_named, under_name
from pln_thrml.knowledge.statements import normalise, opposite, split_negation
from pln_thrml.knowledge.store import pinned_rate
from pln_thrml.knowledge.terms import Term, brief, is_form, is_variable, leaves
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify
from pln_thrml.rules.premises import check_count
from pln_thrml.settings import Settings
from pln_thrml_ext.operations.caller import Caller
from pln_thrml_ext.operations.operation import with_caller
from pln_thrml_ext.operations.upstream import check_limit


def compileadd(caller: Caller, *arguments: Term) -> list[Term]:
    """A statement is taken as written, so its guards are not run. A call may give statements."""
    check_count(len(arguments), ["NAME", "STATEMENT"])
    name, written = arguments
    atoms = [written] if is_meant_as_a_statement(written) else caller.evaluate(written)
    for atom in atoms:
        if not is_meant_as_a_statement(atom):
            raise PLNError(f"STATEMENT is {brief(atom)}; write (: ID TERM (STV s c))")
    for atom in atoms:
        caller.interpreter.home.add(under_name(name, atom))
    return [()]


def set_base_rate(caller: Caller, *arguments: Term) -> list[Term]:
    """The rate takes the place of any that was set for the same name and pattern."""
    check_count(len(arguments), ["NAME", "PATTERN", "TRUTH"])
    name, pattern, truth = arguments
    parse_named(new := pinned_rate(name, pattern, truth))
    home = caller.interpreter.home
    atoms = home.read().atoms
    rates = [atoms.terms[key] for key in atoms.candidates(pinned_rate(name, pattern, "$truth"))]
    home.exchange([rate for rate in rates if _pins(rate, name, pattern)], [new])
    return [()]


def _pins(atom: Term, name: Term, pattern: Term) -> bool:
    match atom:
        case ("InKB", owner, ("=", ("STV", pinned), _)):
            return (owner, renamed(pinned)) == (name, renamed(pattern))
    return False


def query(caller: Caller, *arguments: Term) -> list[Term]:
    """`(: (evidence ids…) TERM TRUTH)` for each match that evidence reaches."""
    check_count(len(arguments), ["STEPS", "KB", "QUESTION"])
    steps, kb, question = arguments
    check_limit("STEPS", steps)
    match question:
        case (":", proof, written, wanted) if is_variable(proof):
            term = _without_wildcards(written, count())
        case _:
            raise PLNError(f"QUESTION is {brief(question)}; write (: $proof TERM $tv)")
    knowledge, session = caller.knowledge(caller.resolve(kb)), caller.session
    results: list[Term] = []
    for found, conclusions in _answers(knowledge, term, [], wanted, session.settings):
        truths = [("STV", *session.answer(conclusion)[1:]) for conclusion in conclusions]
        truth = ("CTV", *truths) if truths[1:] else truths[0]
        ids = dict.fromkeys(name for conclusion in conclusions for name in conclusion.evidence)
        if unify(wanted, truth, {}):
            results.append((":", ("evidence", *ids), found, truth))
    return results or session.unknown([], term)


def _without_wildcards(term: Term, numbers: Iterator[int]) -> Term:
    """In a question, each `#` matches anything."""
    if isinstance(term, tuple):
        return tuple([_without_wildcards(child, numbers) for child in term])
    return f"$any#{next(numbers)}" if term == "#" else term


def _answers(
    knowledge: Knowledge, term: Term, given: list[Term], wanted: Term, settings: Settings
) -> Iterator[tuple[Term, list[Conclusion]]]:
    """Each match with its conclusion, or with the two halves of a `CTV` if that is wanted."""
    if is_form(term, "Assuming", 2):
        _, facts, goal = term
        assumed = given + _conjuncts(normalise(facts))
        for found, conclusions in _answers(knowledge, goal, assumed, wanted, settings):
            yield ("Assuming", facts, found), conclusions
        return
    for found, conclusion in _matches(knowledge, term, given, settings):
        halves = [conclusion]
        if is_form(wanted, "CTV", 2):
            halves.append(questions.query(knowledge, _otherwise(found), given, settings).conclusion)
        yield _as_asked(term, found), halves


def _matches(
    knowledge: Knowledge, term: Term, given: list[Term], settings: Settings
) -> list[tuple[Term, Conclusion]]:
    """PeTTaChainer's callers ask freely about what was never mentioned, and expect no result."""
    claim, _ = split_negation(normalise(term))
    try:
        return questions.conclusions(knowledge, term, given, settings, with_evidence=True)
    except UnmentionedError:
        if {"Or", "Not"}.isdisjoint(leaves(claim)):  # else it may hold without that part
            return []
        raise


def _conjuncts(term: Term) -> list[Term]:
    match term:
        case ("And", *parts):
            return [conjunct for part in parts for conjunct in _conjuncts(part)]
    return [term]


def _otherwise(link: Term) -> Term:
    match link:
        case ("Implication", antecedent, consequent):
            return "Implication", opposite(antecedent), consequent
    raise PLNError(f"{brief(link)} has no CTV, as it is no Implication; ask with $tv")


def _as_asked(pattern: Term, found: Term) -> Term:
    """In the question's own spelling, so that the result matches it."""
    bindings: Bindings = {}
    return substitute(pattern, bindings) if unify(normalise(pattern), found, bindings) else found


OPERATIONS = {
    "compileadd": with_caller(compileadd, 2, unevaluated=(0, 1)),
    "set-base-rate": with_caller(set_base_rate, 3, unevaluated=(0, 1)),
    "query": with_caller(query, 3, unevaluated=(1, 2)),
}
