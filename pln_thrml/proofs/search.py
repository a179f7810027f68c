"""Goal-directed proof search, which is what `PLN.Query` runs."""

from dataclasses import replace

from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import LimitError, PLNError
from pln_thrml.knowledge import induction
from pln_thrml.knowledge.asking import as_question, directions, is_whole_rule, stated_rule
from pln_thrml.knowledge.grounding import MAX_LEAVES, Grounder
from pln_thrml.knowledge.guarding import Guards
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.quantifiers import as_written
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import MAX_NESTING, Term, brief, is_ground, show
from pln_thrml.proofs.derived import conclude
from pln_thrml.proofs.evaluation import Evaluation
from pln_thrml.proofs.goals import Goals
from pln_thrml.proofs.paths import FORWARD_EFFORT
from pln_thrml.settings import Settings

MAX_STEPS = 2_000_000
EFFORT = 200
"""How many more steps to spend on better proofs, once there is one."""
_CONTESTED_EFFORT = 1000


def prove(
    knowledge: Knowledge, term: Term, settings: Settings, effort: int = EFFORT
) -> Conclusion | None:
    """What the proofs found for `term` come to, or `None` if it has no proof.

    Raises:
        LimitError: The search was cut short before it found a proof.
    """
    goal = as_question(term)
    if not is_ground(goal):
        if belief := stated_rule(knowledge, term):
            return Conclusion.of(belief)
        raise PLNError(f"{brief(term)} has an unbound variable; name the term that is to be proved")
    return _prove_ground(knowledge, goal, settings, effort)


def prove_matches(
    knowledge: Knowledge, pattern: Term, settings: Settings, effort: int = EFFORT
) -> list[tuple[Term, Conclusion]]:
    """Each instance of a pattern that has a proof, in the order of their names.

    A pattern that is itself a stated rule is its own one match.

    Raises:
        LimitError: The search was cut short, so that some matches may be missing.
    """
    goal = as_question(pattern)
    if is_ground(goal):
        candidates = [goal]
    elif is_whole_rule(goal) and (belief := stated_rule(knowledge, pattern)):
        return [(pattern, Conclusion.of(belief))]
    else:
        candidates = _candidates(knowledge, goal, settings, effort)
    proved = [(term, _prove_ground(knowledge, term, settings, effort)) for term in candidates]
    return [(as_written(term), conclusion) for term, conclusion in proved if conclusion]


def _candidates(knowledge: Knowledge, pattern: Term, settings: Settings, effort: int) -> list[Term]:
    Guards.of(knowledge).check_inputs(pattern)
    with paused_collector():
        goals = Goals(knowledge, settings.background, effort, MAX_STEPS)
        grounder = Grounder(goals.immediate, goals.forwards)
        found = grounder.want(pattern)
        is_done = grounder.run(lambda: grounder.overgrown or grounder.steps >= MAX_STEPS)
    if grounder.overgrown or not is_done:
        limit = "the size of terms" if grounder.overgrown else f"{MAX_STEPS:,} steps"
        raise LimitError(f"the matches of {brief(pattern)} pass the limit of {limit}; narrow it")
    terms = {*filter(is_ground, found), *induction.inducible(knowledge, pattern)}
    return sorted(terms, key=show)


def _prove_ground(
    knowledge: Knowledge, goal: Term, settings: Settings, effort: int
) -> Conclusion | None:
    if both_ways := directions(goal):
        halves = [_prove_ground(knowledge, link, settings, effort) for link in both_ways]
        proved = [half for half in halves if half]
        return Conclusion.weakest(proved) if len(proved) == len(halves) else None
    if conclusion := _search_wider(knowledge, goal, settings, effort):
        return conclusion
    belief = induction.induced(knowledge, goal)
    return Conclusion.of(belief, induction.METHOD) if belief else None


def _search_wider(
    knowledge: Knowledge, goal: Term, settings: Settings, effort: int
) -> Conclusion | None:
    steps = 0
    while True:
        with paused_collector():
            goals = Goals(knowledge, settings.background, effort, MAX_STEPS - steps)
            grounder = Grounder(goals.immediate, goals.forwards, goals.backwards)
            exhausted = _search(grounder, goals, goal, effort, MAX_STEPS - steps)
            evaluation = Evaluation(grounder.derivations)
            proof = evaluation.proof_of(goal)
        if proof:
            (conclusion,) = conclude([proof.value], settings)
            return replace(conclusion, evidence=evaluation.bits.ids(proof.trail.evidence))
        steps += grounder.steps + goals.paths.links_seen
        if grounder.overgrown:
            raise LimitError(
                f"the rule {brief(grounder.overgrown)} builds terms past the limit of"
                f" {MAX_NESTING} levels or {MAX_LEAVES:,} symbols, and no proof was found before"
            )
        if exhausted and goals.paths.complete:
            return None
        if steps >= MAX_STEPS or effort >= MAX_STEPS:
            rule = f", last in the rule {brief(grounder.last_rule)}" if grounder.last_rule else ""
            raise LimitError(
                f"the search for {brief(goal)} reached its limit of {MAX_STEPS:,} steps{rule};"
                " a proof may still exist"
            )
        effort *= 16  # what was found is inconsistent or shares evidence, so look wider


def _search(grounder: Grounder, goals: Goals, goal: Term, effort: int, limit: int) -> bool:
    """Returns whether every way to prove the goal was tried."""

    def spent() -> bool:
        return grounder.steps + goals.paths.links_seen >= limit

    def run_for(steps: int, sources: int) -> bool:
        stop = grounder.steps + steps
        return grounder.run(lambda: grounder.steps >= stop or spent(), sources)

    derived = grounder.want(goal)
    grounder.run(lambda: derived or spent())
    run_for(limit, sources=1)
    run_for(FORWARD_EFFORT * effort, sources=2)
    if goals.is_contested:
        run_for(_CONTESTED_EFFORT * effort, sources=2)
    if goals.needs_witnesses and not run_for(limit, sources=2):
        raise LimitError(
            f"finding every witness for {brief(as_written(goal))} passes the limit of"
            f" {MAX_STEPS:,} steps; narrow the Exists"
        )
    exhausted = run_for(effort, sources=3)
    run_for(limit, sources=1)
    return exhausted
