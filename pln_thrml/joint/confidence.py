"""Confidence: what chains of statements give, held down by what the answer rests on.

If moving a strength of confidence c by a half moves an answer by d, the answer owes the doubt
min(1, 2d)·(1 − c) to it. The first tenth of that is forgiven, so its confidence is at most
(1 − doubt)/0.9. Only statements less confident than 0.9 of the chains can make that bind.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.joint.causal_order import condensed, steps_within
from pln_thrml.joint.chains import Chains, Support
from pln_thrml.joint.chances import MOST_LEFT_OPEN, is_certain, opening, weight
from pln_thrml.joint.formulas import Formula, Literal, Variable, conjuncts, variables_of
from pln_thrml.joint.influence import Probe, assumed_variables
from pln_thrml.joint.model import Model
from pln_thrml.joint.orient import Decision
from pln_thrml.joint.overrides import Overrides
from pln_thrml.joint.possibility import has_certain_links
from pln_thrml.joint.program import Claim, Link, Place, Program, Source
from pln_thrml.joint.reading import is_one_of
from pln_thrml.joint.votes import is_full_table

_FORGIVEN = 0.1
_NEGLIGIBLE = 0.001
WORST_MISS = 0.1
"""A symmetric link that is this far from holding has no confidence left."""


class Misfit(NamedTuple):
    """A claim that the model cannot honour, and the confidence that is left to it."""

    source: Source
    stated: float
    held: float
    confidence: float
    overrules: bool = False
    """It holds, but only by overruling statements of strength 0 or 1."""


class Confidences(NamedTuple):
    values: Floats
    supports: list[Support]


def confidences(probe: Probe, is_background_set: bool) -> Confidences:
    """One for each of the probe's questions."""
    model = probe.model
    lowered = {misfit.source: misfit.confidence for misfit in misfits(model)}
    fixed = _fixed(probe)
    chains = Chains(model.oriented, fixed, lowered)
    supports = [chains.support(variables_of(question)) for question in probe.questions]
    values = np.array([support.confidence for support in supports])
    if givens := set(probe.givens):
        values[[givens.issuperset(conjuncts(question)) for question in probe.questions]] = 1.0
    if values.max() > _NEGLIGIBLE:
        for shift, confidence in _doubts(probe, values, lowered, is_background_set):
            doubt = np.minimum(2 * shift, 1) * (1 - confidence)
            np.minimum(values, np.round((1 - doubt) / (1 - _FORGIVEN), 9), out=values)
        if any(group.left_out for group in model.program.groups):
            values[_misses_thinned_links(probe, fixed)] = 0.0
    return Confidences(values, supports)


def misfits(model: Model) -> list[Misfit]:
    """Symmetric links that were clipped or gave way, and facts that others contradict.

    A fact may give way by as much as its own confidence allows before that counts against it.
    """
    found = []
    for block, coupling in model.couplings.items():
        for tie, held in zip(block.ties, coupling.strengths, strict=True):
            if (miss := abs(tie.strength - held)) > 1e-4:
                left = tie.confidence * max(1 - miss / WORST_MISS, 0.0)
                found.append(Misfit(tie.source, tie.strength, held, left))
    for (formula, claim, _), before, held in model.fitted.held:
        miss = abs(claim.strength - held) - (1 - claim.confidence) - 4 * model.fitted.error
        if miss > 1e-4:
            left = claim.confidence * max(1 - miss / WORST_MISS, 0.0)
            found.append(Misfit(claim.source, claim.strength, held, left))
        elif abs(claim.strength - before) > WORST_MISS and not model.fitted.error:
            overruled = _overruled(model.program, formula, min(before, 1 - before))
            if overruled is not None:
                left = claim.confidence * max(1 - weight(overruled) / weight(claim.confidence), 0.0)
                found.append(Misfit(claim.source, claim.strength, held, left, overrules=True))
    return found


def _overruled(program: Program, formula: Formula, rarity: float) -> float | None:
    """If only what certain statements leave open allows a fact, the confidence of the weakest."""
    if rarity > MOST_LEFT_OPEN:
        return None
    causes = dict.fromkeys(variables_of(formula))
    certain: list[float] = []
    for variable in (pending := list(causes)):
        _, links, facts, usual, _ = program.propositions[variable]
        stated: list[Claim | Link] = [*links, *usual, *(() if links else facts)]
        certain += [claim.confidence for claim in stated if claim.strength in (0, 1)]
        new = {parent for link in links for parent in link.parents()} - causes.keys()
        causes |= dict.fromkeys(new)
        pending += new
    return min(certain) if certain and rarity <= 2 * sum(map(opening, certain)) else None


def _fixed(probe: Probe) -> list[Literal]:
    """The subjects and the givens that leave a variable one value."""
    program = probe.model.program
    parts = [*probe.givens, *[part for subject in program.subjects for part in conjuncts(subject)]]
    return [
        part
        for part in parts
        if isinstance(part, Literal)
        if part.positive or program.propositions[part.variable].size == 2
    ]


def _doubts(
    probe: Probe, values: Floats, lowered: Mapping[Source, float], is_background_set: bool
) -> Iterator[tuple[Floats, Floats | float]]:
    """How far the answers move with each thing that may matter, and how confident that thing is."""
    program = probe.model.program
    assumed = assumed_variables(probe.model)
    if not is_background_set and not all(map(is_one_of, assumed)):
        yield probe.of_background(), 0.0
    if sizes := [program.propositions[v].size for v in assumed if is_one_of(v)]:
        yield probe.of_even_shares(max(sizes)), 0.0
    if _may_hide_a_contradiction(probe):
        yield 3 * probe.of_exceptions(), 0.0
    if any(map(_has_certain_rivals, probe.model.oriented.decisions.values())):
        yield 2 * probe.of_deadlocks(), 0.0
    limit = (1 - _FORGIVEN) * values.max()
    weak: dict[Source, float] = {}
    places: dict[Variable, float] = {}
    for variable, claim in program.claims():
        confidence = lowered.get(claim.source, claim.confidence) if lowered else claim.confidence
        if confidence < limit:
            weak[claim.source] = confidence
            places[variable] = min(places.get(variable, 1.0), confidence)
    if not weak:
        return
    weakest = _weakest_behind(probe, places)
    sources = sorted(weak, key=weak.__getitem__)
    at_risk = weakest < (1 - _FORGIVEN) * values
    # With more weak statements than runs, those of like confidence are moved together.
    for turn in np.array_split(range(len(sources)), probe.runs) if at_risk.any() else ():
        if len(turn) and (confidence := weak[sources[turn[0]]]) < 0.9 * values[at_risk].max():
            yield probe.of_statements(*[sources[n] for n in turn]), np.maximum(confidence, weakest)


def _may_hide_a_contradiction(probe: Probe) -> bool:
    """Certain links may be opposed by observations, or by givens and certain facts together."""
    program = probe.model.program
    if probe.model.tabulated.mechanisms:  # a simulation never draws what is only left open
        return False
    if not (probe.givens or probe.model.oriented.levels) or not has_certain_links(program):
        return False
    return bool(probe.model.oriented.levels) or any(
        claim.strength in (0, 1)
        for found in program.propositions.values()
        for claim in found.claims()
        if isinstance(claim, Claim) or claim.place is Place.OWN
    )


def _has_certain_rivals(decision: Decision) -> bool:
    """Whether links without exceptions may fire together and vote for different values."""
    if len(decision.acts) < 2:
        return False
    certain = [act for act in decision.acts if is_certain(act)]
    values = {act.chances.index(max(act.chances)) for act in certain}
    return len(values) > 1 and not is_full_table(certain)


def _weakest_behind(probe: Probe, places: Mapping[Variable, float]) -> Floats:
    """For each question, the least confidence among its causes and among those of any evidence."""
    model, program = probe.model, probe.model.program
    links = [link for found in program.propositions.values() for link in found.links]
    steps = [(parent, link.head) for link in links for parent in link.parents()]
    graph = condensed(steps + steps_within(program.groups), program.propositions)
    least = [1.0] * len(graph.parents)
    for variable, confidence in places.items():
        least[graph.numbers[variable]] = min(least[graph.numbers[variable]], confidence)
    for number, parents in enumerate(graph.parents):
        least[number] = min([least[number], *[least[parent] for parent in parents]])

    def behind(formulas: Sequence[Formula]) -> float:
        variables = [variable for formula in formulas for variable in variables_of(formula)]
        return min([least[graph.numbers[variable]] for variable in variables], default=1.0)

    evidence = [observation.formula for level in model.oriented.levels for observation in level]
    evidence += [Literal(veto.link.head) for veto in model.oriented.vetoes]
    shared = behind([*evidence, *probe.givens, *program.subjects])
    return np.array([min(behind([question]), shared) for question in probe.questions])


def _misses_thinned_links(probe: Probe, fixed: Sequence[Literal]) -> list[bool]:
    """Whether a strong chain of stated links says much more than the thinned model does."""
    program = probe.model.program
    links = [link for found in program.propositions.values() for link in found.links]
    chains = [Overrides(links, program.groups).chains(part, 0.8) for part in fixed]
    return [
        isinstance(question, Literal)
        and any(
            found.get(question._replace(positive=True), 0.0) > held + 2 * WORST_MISS
            for held in [strength if question.positive else 1 - strength]
            for found in chains
        )
        for question, strength in zip(probe.questions, probe.unmoved.probability[0], strict=True)
    ]
