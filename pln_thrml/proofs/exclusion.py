"""The clauses that follow from a `OneOf`: its values exclude each other, and one of them holds."""

from collections.abc import Iterator
from functools import partial

from pln_thrml.arrays import clip
from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.one_ofs import OneOfs
from pln_thrml.knowledge.statements import split_negation
from pln_thrml.knowledge.terms import Expression, Term, is_form, is_ground, show
from pln_thrml.proofs import steps
from pln_thrml.proofs.arguments import Argument, Role
from pln_thrml.proofs.derived import Derived


def what_remains(knowledge: Knowledge, goal: Expression) -> Iterator[Clause]:
    """For `(Is NAME VALUE)`, if every other value is stated and this one is not."""
    _, name, value = goal
    values = OneOfs.of(knowledge).values(name)
    others = tuple(("Is", name, other) for other in values if other != value)

    def is_stated(term: Term) -> bool:
        return bool(knowledge.about(term) or knowledge.general_facts(term))

    if value in values and not is_stated(goal) and all(map(is_stated, others)):
        yield Clause(goal, others, partial(_total, is_complement=True))


def joined_values(knowledge: Knowledge, goal: Expression) -> Clause | None:
    """For an `And` or `Or` in which several parts are about one `OneOf`, and so not independent."""
    head, *parts = goal
    one_ofs = OneOfs.of(knowledge)
    about: dict[Term, dict[Term, set[Term]]] = {}
    for part in filter(is_ground, parts):
        term, is_affirmed = split_negation(part)
        if is_form(term, "Is", 2) and (values := one_ofs.values(term[1])):
            meant = {value for value in values if (value == term[2]) == is_affirmed}
            about.setdefault(term[1], {})[part] = meant
    for name, group in sorted(about.items(), key=lambda entry: show(entry[0])):
        if len(group) < 2:
            continue
        if rest := [part for part in parts if part not in group]:
            return Clause(goal, ((head, (head, *group), *rest),), steps.equivalent)
        held = set.intersection(*group.values()) if head == "And" else set.union(*group.values())
        if len(held) == len(one_ofs.values(name)):
            return Clause(goal, (), steps.certain)
        return Clause(goal, tuple(("Is", name, value) for value in sorted(held, key=show)), _total)
    return None


def _total(clause: Clause, *parts: Derived, is_complement: bool = False) -> Argument:
    """The chance that one of some values holds, or that none does. The weakest part decides."""

    def combine(*strengths: float) -> float:
        total = float(clip(float(sum(strengths))))
        return 1 - total if is_complement else total

    strength = combine(*[part.strength for part in parts])
    confidence = min([part.confidence for part in parts], default=1.0)
    return Argument(
        Role.DERIVED, Derived(strength, confidence, parts, None, combine if parts else None)
    )
