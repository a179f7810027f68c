"""The second stage: how each statement of a ground program acts.

A link becomes a cause, a preventer, a statistic or a veto. A fact becomes a variable's starting
chance, or an observation to fit. No table is built yet, and no probability is computed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pln_thrml.graph.cycles import cycle_numbers
from pln_thrml.joint.causal_order import condensed, depths, fact_levels, steps_of, steps_within
from pln_thrml.joint.chances import (
    Act,
    Assumptions,
    Chances,
    acts_of,
    as_implication,
    certainty,
    condition_of,
    distribution,
    trust,
    usual_chances,
    weight,
)
from pln_thrml.joint.formulas import Formula, Literal, Variable, in_copy, literals, variables_of
from pln_thrml.joint.overrides import Overrides, firmness
from pln_thrml.joint.own_links import fitted_own_links
from pln_thrml.joint.program import Claim, Link, Place, Program, Proposition
from pln_thrml.joint.reading import is_one_of
from pln_thrml.joint.votes import is_full_table

FACT_PULL = 10.0
OWN_PULL = 1e4
"""Times its weight: so strong that a subject's own link reads back."""


class Decision(NamedTuple):
    """How a variable gets its value."""

    start: Chances | None
    """When no link acts. `None` leaves a member to follow its symmetric links."""
    acts: tuple[Act, ...] = ()


class Veto(NamedTuple):
    """Where its condition holds, each value of its link's head keeps only so much probability."""

    condition: Formula
    kept: Chances
    link: Link


class Observation(NamedTuple):
    formula: Formula
    claim: Claim
    pull: float


class Turn(NamedTuple):
    """For a member of symmetric links that directed links lead back to: when it is settled."""

    set_at: int
    drawn_at: int | None
    """`None` if nothing on the way back reads it, so that it can wait until last."""


@dataclass(frozen=True)
class Oriented:
    program: Program
    assumptions: Assumptions
    decisions: Mapping[Variable, Decision]
    cycles: tuple[tuple[Variable, ...], ...]
    vetoes: tuple[Veto, ...]
    levels: tuple[tuple[Observation, ...], ...]
    """What is to be fitted, in causal order."""
    turns: Mapping[Variable, Turn]


def orient(program: Program, assumptions: Assumptions) -> Oriented:
    propositions = program.propositions
    usual = {v: usual_chances(v, found, assumptions) for v, found in propositions.items()}
    stated = [link for proposition in propositions.values() for link in proposition.links]
    own, overridden = fitted_own_links(program)
    links = [link for link in stated if link not in own] if own else stated
    cycles = cycle_numbers(steps_of(links))
    vetoes: list[Veto] = []
    if cycles:
        links, vetoes = _without_vetoes(links, cycles, program, usual, assumptions)
        cycles = cycle_numbers(steps_of(links)) if vetoes else cycles
    links, turns = _in_turns(links, cycles, program)

    into: dict[Variable, list[Link]] = {}
    for link in links:
        into.setdefault(link.head, []).append(link)
    rates = {
        m: r for group in program.groups for m, r in zip(group.members, group.rates, strict=True)
    }
    set_subjects = _subjects_to_set(program, into)
    own_heads = {link.head for link in own}
    overrides, decisions = Overrides(links, program.groups), {}
    for variable, proposition in propositions.items():
        acts: list[Act] = []
        if variable in into:
            acts = acts_of(into[variable], proposition, usual[variable], assumptions)
        outside = [act for act in acts if not (cycles and _inside(act.links[0], cycles))]
        if outside and len(acts) > 1 and not is_full_table(acts):
            acts = overrides.applied(acts, outside)
        if overridden:
            acts = [_under_own_links(act, overridden) for act in acts]
        if assumptions.leak is not None:
            leaking = assumptions._replace(background=assumptions.leak)
            usual[variable] = usual_chances(variable, proposition, leaking)
        start: Chances | None = usual[variable]
        if variable in rates:
            start = None if proposition.usual == rates[variable] else start
            if variable in set_subjects and not acts:
                start = 0.0, 1.0
        elif not outside and variable not in own_heads:
            start = _source_chances(variable, program, usual[variable], assumptions)
        decisions[variable] = Decision(start, tuple(acts))

    moved = {*into, *rates, *own_heads}
    moved |= {v for veto in vetoes for v in (*variables_of(veto.condition), veto.link.head)}
    members: dict[int, list[Variable]] = {}
    for variable in propositions if cycles else ():
        if variable in cycles:
            members.setdefault(cycles[variable], []).append(variable)
    levels = _levels(program, moved, stated, own)
    found = tuple(map(tuple, members.values()))
    return Oriented(program, assumptions, decisions, found, tuple(vetoes), levels, turns)


def _subjects_to_set(program: Program, into: Mapping[Variable, Sequence[Link]]) -> set[Variable]:
    """Where rules set members in a copy, so is its subject, lest it be evidence for them."""
    return {
        member
        for group in program.groups
        if any(k.place is Place.AS_STATED for member in group.members for k in into.get(member, ()))
        for member in [in_copy(group.subject, group.subject)]
        if member in group.members
    }


def _inside(link: Link, cycles: Mapping[Variable, int]) -> list[Literal]:
    """The parts of its antecedent that lie on a cycle with its head."""
    cycle = cycles.get(link.head, -1)
    return [part for part in literals(link.antecedent) if cycles.get(part.variable) == cycle]


def _without_vetoes(
    links: Iterable[Link],
    cycles: Mapping[Variable, int],
    program: Program,
    usual: Mapping[Variable, Chances],
    assumptions: Assumptions,
) -> tuple[list[Link], list[Veto]]:
    """Inside a cycle a link is a cause, unless it can make its head false or reads one negated."""
    causes, vetoes = [], []
    for link in links:
        if not (inside := _inside(link, cycles)):
            causes.append(link)
            continue
        link = link._replace(is_statistic=False) if link.is_statistic else link
        proposition, chances = program.propositions[link.head], usual[link.head]
        no, yes = _chances_inside(link, proposition, chances, assumptions)
        can_oppose = no > 0
        if not assumptions.are_links_open:  # closing a link must not change what kind it is
            opened = assumptions._replace(are_links_open=True)
            can_oppose = _chances_inside(link, proposition, chances, opened)[0] > 0
        if can_oppose or is_one_of(link.head) or not all(part.positive for part in inside):
            against = 0.0 if link.is_denial and can_oppose else yes
            kept = [1 - (no if value == link.value else against) for value in range(len(chances))]
            vetoes.append(Veto(condition_of(link), tuple(kept), link))
        else:
            causes.append(link)
    return causes, vetoes


def _chances_inside(
    link: Link, proposition: Proposition, usual: Chances, assumptions: Assumptions
) -> Chances:
    if not is_one_of(link.head):
        return acts_of([link], proposition, usual, assumptions)[0].chances
    no, yes = as_implication(link.strength, usual[link.value], certainty(link, assumptions))
    share = trust(link.confidence, proposition.best_confidence)
    return no * share, yes * share


def _in_turns(
    links: list[Link], cycles: Mapping[Variable, int], program: Program
) -> tuple[list[Link], dict[Variable, Turn]]:
    """Where directed links lead from members of a group back into it, the group is drawn in turns.

    What such a link reads is drawn first. The link then sets its head as a statistic does, so
    that it reads back, and the other members follow both.
    """
    members = {member for group in program.groups for member in group.members}
    if not members or not any(link.head in members for link in links):
        return links, {}
    steps = steps_of(links)
    knots = cycle_numbers(steps + steps_within(program.groups))
    inner = [(a, b) for a, b in steps if knots.get(a, -1) == knots.get(b)]
    graph = condensed(inner)
    depth, read = depths(graph, range(len(graph.parents))), {start for start, _ in inner}
    turns = {
        variable: Turn(depth[number], depth[number] if variable in read else None)
        for variable, number in graph.numbers.items()
        if variable in members
    }

    def leads_back(link: Link) -> bool:
        return link.head in turns and bool(_inside(link, knots)) and not _inside(link, cycles)

    return [k._replace(is_statistic=True) if leads_back(k) else k for k in links], turns


def _under_own_links(act: Act, overridden: Mapping[Link, Sequence[Link]]) -> Act:
    own = [(link.antecedent, firmness(link)) for link in overridden.get(act.links[0], ())]
    return act._replace(silencers=(*act.silencers, *own))


def _source_chances(
    variable: Variable, program: Program, usual: Chances, assumptions: Assumptions
) -> Chances:
    """The start of a variable that no link from outside its cycle concludes."""
    size, _, facts, rates, _ = program.propositions[variable]
    if facts:
        stated = distribution(size, facts, assumptions._replace(are_links_open=True))
        if not rates:
            return stated
        share = trust(max(f.confidence for f in facts), max(rate.confidence for rate in rates))
        return tuple([share * s + (1 - share) * u for s, u in zip(stated, usual, strict=True)])
    value = program.assumed.get(variable)
    if variable in program.unreached:
        value = size - 1 if is_one_of(variable) else 0
    if value is None:
        return usual
    return tuple([float(other == value) for other in range(size)])


def _levels(
    program: Program, moved: set[Variable], links: Sequence[Link], own: Iterable[Link]
) -> tuple[tuple[Observation, ...], ...]:
    """A subject's own links come last and together, so that each of them reads back."""
    facts = [
        (Literal(variable, claim.value), claim)
        for variable, proposition in program.propositions.items()
        for claim in proposition.facts
        if variable in moved
    ]
    stated: list[tuple[Formula, Claim]] = [*facts, *program.formula_facts]
    levels: dict[int, list[Observation]] = {}
    if stated:
        steps = steps_of(links) + steps_within(program.groups)
        numbers = fact_levels([formula for formula, _ in stated], steps)
        for (formula, claim), number in zip(stated, numbers, strict=True):
            pull = FACT_PULL * claim.confidence * weight(claim.confidence)
            levels.setdefault(number, []).append(Observation(formula, claim, pull))
    for link in own:
        claim, pull = Claim(*link[2:6]), OWN_PULL * weight(link.confidence)
        observation = Observation(Literal(link.head, link.value), claim, pull)
        levels.setdefault(len(stated), []).append(observation)
    return tuple([tuple(levels[number]) for number in sorted(levels)])
