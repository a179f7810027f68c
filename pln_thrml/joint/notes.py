"""Why statements near a question were set aside, and which of them conflict."""

from collections.abc import Collection, Iterator

from pln_thrml.joint.answers import Answers
from pln_thrml.joint.confidence import Misfit, misfits
from pln_thrml.joint.formulas import NOBODY, in_copy, split_copy
from pln_thrml.joint.links import Links
from pln_thrml.joint.program import Note, Program, Source
from pln_thrml.joint.reading import LEAST_HEEDED, SLACK, is_choice
from pln_thrml.joint.subjects import Copies
from pln_thrml.knowledge.statements import Statement, is_link
from pln_thrml.knowledge.terms import brief

THINNED = "left out, to thin a structure of loops that is too large to fit"


def notes_on(answers: Answers, used: Collection[Statement]) -> Iterator[Note]:
    model, links = answers.model, Links.of(answers.knowledge)
    yield from _unused(model.program, links, used)
    for decision in model.oriented.decisions.values():
        winners = {act.condition: act.links[0] for act in decision.acts}
        for act in decision.acts:
            for condition, _ in act.silencers[:1]:
                winner = winners.get(condition)
                name = brief(winner.source[0].term) if winner else "the subject's own link"
                for link in act.links:
                    yield Note(link.source, f"overridden by {name} where both fire")
    for veto in model.oriented.vetoes:
        yield Note(veto.link.source, "no cause, as it lies on a cycle; it only vetoes worlds")
    for group in model.program.groups:
        members = set(group.members)
        for tie in group.left_out:
            if any(
                in_copy(group.subject, end.variable) in members for end in (tie.first, tie.second)
            ):
                yield Note(tie.source, THINNED)
    for misfit in misfits(model):
        if misfit.overrules:
            reason = "this overrules statements of strength 0 or 1, which make it impossible"
            yield Note(misfit.source, reason, is_conflict=True)
        elif abs(misfit.stated - misfit.held) > SLACK:
            yield Note(misfit.source, _conflict(misfit), is_conflict=True)


def _conflict(misfit: Misfit) -> str:
    others = "the base rates and other links" if is_link(misfit.source[0].term) else "the rest"
    return f"this cannot hold with {others}, and its {misfit.stated:.3g} became {misfit.held:.3g}"


def _unused(program: Program, links: Links, used: Collection[Statement]) -> Iterator[Note]:
    """Among the ground statements about the program's variables."""
    knowledge = links.reader.knowledge
    terms = {statement.term for statement in used}
    nearby: list[Statement] = [s for term in terms for s in knowledge.about(term)]
    for variable in program.propositions:
        subject, concept = split_copy(variable)
        if subject is not NOBODY:
            for link in Copies.of(links).of_subject(subject).turning_back.get(concept, ()):
                yield Note(
                    tuple(link.statements), "on a cycle, it leads no further from the subject"
                )
        elif not is_choice(variable):
            nearby += [s for link in links.stated_into(variable) for s in link.statements]
            nearby += knowledge.about(variable)
    for statement in nearby:
        if statement in used:
            continue
        source: Source = (statement,)
        if statement.confidence < LEAST_HEEDED:
            yield Note(source, f"its confidence is under {LEAST_HEEDED}")
        elif statement.term in terms:
            yield Note(source, "it shares evidence with a statement that is used")
        else:
            yield Note(source, "no evidence reaches its antecedent")
