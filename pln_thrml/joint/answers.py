"""Formulas put to one compiled model, which is kept for the next givens and settings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from operator import attrgetter

import numpy as np

from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import ImpossibleError, LimitError
from pln_thrml.graph import FactorGraph
from pln_thrml.joint.chains import Support
from pln_thrml.joint.chances import MOST_LEFT_OPEN, Assumptions, opening
from pln_thrml.joint.confidence import Confidences, confidences
from pln_thrml.joint.formulas import Formula, Literal, conjuncts, is_reached, literals, variables_of
from pln_thrml.joint.ground import ground, newly_reached
from pln_thrml.joint.influence import Probe
from pln_thrml.joint.methods import sampling_of
from pln_thrml.joint.model import Model, answer, clamp, compile_program
from pln_thrml.joint.possibility import Possibility, impossible
from pln_thrml.joint.reading import Reader, is_one_of
from pln_thrml.joint.vocabulary import check_mentioned
from pln_thrml.knowledge.evidence import ids_of, in_order
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.sampling import Estimate
from pln_thrml.settings import Settings

MAX_EVIDENCE = 10_000_000
_MOST_KEPT = 2


@dataclass
class _Kept:
    """A model, and what has been worked out from it."""

    key: object
    sampling: object
    """The settings that its fits depend on, if they were sampled."""
    model: Model
    watched: list[Formula]
    probe: Probe | None = None
    confidences: dict[bool, Confidences] = field(default_factory=dict)
    """For the probe's givens, by whether the background is set."""

    @cached_property
    def possibility(self) -> Possibility:
        return Possibility(self.model, self.watched)

    @cached_property
    def evidence(self) -> tuple[Term, ...]:
        sources = {id(claim.source): claim.source for _, claim in self.model.program.claims()}
        return ids_of({statement for source in sources.values() for statement in source})

    @cached_property
    def left_open(self) -> float:
        """No more than this of any probability comes from what certain statements leave open."""
        certain = [claim for _, claim in self.model.program.claims() if claim.strength in (0, 1)]
        return min(2 * sum([opening(claim.confidence) for claim in certain]), MOST_LEFT_OPEN)


class Answers:
    def __init__(
        self,
        knowledge: Knowledge,
        questions: Sequence[Formula],
        given: Sequence[Term],
        settings: Settings,
    ) -> None:
        """Raises `PLNError` if a given is unknown or impossible, or the model is past a limit."""
        reader = Reader.of(knowledge)
        self.knowledge, self.questions, self.settings = knowledge, questions, settings
        self._terms = sorted(given, key=show)
        self._formulas = list(map(reader.formula, self._terms))
        self.givens = [part for formula in self._formulas for part in conjuncts(formula)]
        check_mentioned(reader, [v for part in self.givens for v in variables_of(part)], None)
        try:
            self._kept = _kept_model(knowledge, questions, self.givens, settings)
        except ImpossibleError:
            raise impossible([]) from None
        self.model = model = self._kept.model
        try:
            self.graph: FactorGraph = clamp(model.fitted.graph, model.tabulated, self.givens)
            if self.givens:
                self._kept.possibility.check(self.givens)
        except ImpossibleError:
            raise self._blame() from None

    @cached_property
    def reached(self) -> list[bool]:
        """Whether evidence reaches each question."""
        program = self.model.program
        if not program.unreached:
            return [True] * len(self.questions)
        reached = program.propositions.keys() - program.unreached
        return [is_reached(question, reached) for question in self.questions]

    @cached_property
    def estimate(self) -> Estimate:
        return self.ask(self.questions)

    @property
    def probe(self) -> Probe:
        kept = self._kept
        if not kept.probe or kept.probe.givens != self.givens:
            exact = self.estimate if self.estimate.method == "exact" else None
            kept.confidences = {}
            kept.probe = Probe(self.model, kept.watched, self.questions, self.givens, exact)
        return kept.probe

    def ask(self, formulas: Sequence[Formula]) -> Estimate:
        """Of the questions, or of any positive literals. A certainty reads back as 0 or 1."""
        outcomes = list(map(self.model.tabulated.outcome, formulas))
        try:
            found = answer(self.model, self.graph, outcomes, self.settings)
        except ImpossibleError:
            raise self._blame() from None
        if left_open := self._kept.left_open:
            p = found.probability
            found = replace(
                found, probability=np.where(np.minimum(p, 1 - p) <= left_open, p.round(), p)
            )
        return found

    def conclusions(self, with_evidence: bool = True) -> list[Conclusion]:
        """One for each question.

        The evidence of a single one is all of its model. That of each of many is its best chains,
        and listing even those can take longer than sampling.
        """
        if not any(self.reached):
            return list(map(self._unknown, self.questions))
        estimate, (values, supports) = self.estimate, self._confidences()
        evidence: Iterable[tuple[Term, ...]] = [()] * len(supports)
        if with_evidence:
            evidence = _evidence(supports) if supports[1:] else [self._kept.evidence]
        columns = estimate.probability[0].tolist(), values.tolist(), estimate.stderr[0].tolist()
        samples, graph, run, method = (
            estimate.samples,
            self.graph,
            estimate.chip_run,
            estimate.method,
        )
        return [
            Conclusion(strength, confidence, stderr, samples, (), graph, ids, run, method)
            if is_reached
            else self._unknown(question)
            for strength, confidence, stderr, ids, is_reached, question in zip(
                *columns, evidence, self.reached, self.questions, strict=True
            )
        ]

    def _unknown(self, question: Formula) -> Conclusion:
        background = float(self.settings.background)
        is_denial = not any(part.positive for part in literals(question))
        return Conclusion(1 - background if is_denial else background, 0.0)

    def _confidences(self) -> Confidences:
        probe, is_set = self.probe, self.settings.is_background_set
        if is_set not in self._kept.confidences:
            self._kept.confidences[is_set] = confidences(probe, is_set)
        return self._kept.confidences[is_set]

    def _blame(self) -> ImpossibleError:
        return self._kept.possibility.blame(self._terms, self._formulas)


def _kept_model(
    knowledge: Knowledge,
    questions: Sequence[Formula],
    givens: Sequence[Formula],
    settings: Settings,
) -> _Kept:
    """The values of the givens are no part of the model, unless nothing else reaches them."""
    watched = [formula for formula in (*questions, *givens) if _needs_a_node(formula)]
    asked = dict.fromkeys([v for formula in (*questions, *givens) for v in variables_of(formula)])
    new = newly_reached(knowledge, givens)
    starts = [given for given in givens if not new.isdisjoint(variables_of(given))]
    key = questions, asked.keys(), watched, starts, settings.background
    sampling = sampling_of(settings)
    models: list[_Kept] = knowledge.views.kept(_Kept, list)
    for kept in models:
        if kept.key == key and (kept.sampling == sampling or not kept.model.error):
            return kept
    program = ground(knowledge, list(asked), givens, settings.background)
    model = compile_program(program, Assumptions(settings.background), watched, settings)
    models[:] = [_Kept(key, sampling, model, watched), *models][:_MOST_KEPT]
    return models[0]


def _needs_a_node(formula: Formula) -> bool:
    return not isinstance(formula, Literal) or (
        not formula.positive and is_one_of(formula.variable)
    )


def _evidence(supports: Sequence[Support]) -> Iterator[tuple[Term, ...]]:
    names_of, total = cache(attrgetter("ids")), 0
    for support in supports:
        if (total := total + len(statements := list(support.statements()))) > MAX_EVIDENCE:
            raise LimitError(
                f"these conclusions rest on more than the limit of {MAX_EVIDENCE:,} evidence ids"
                " in all; use thrml-conclusions, which lists none"
            )
        yield in_order([name for statement in statements for name in names_of(statement)])
