"""Compiling formulas into one model, sampling it once, and reading off their truth values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.formulas import Formula, variables_of
from pln_thrml.compile.joint.model import Model
from pln_thrml.errors import ImpossibleError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import direct, plan_network
from pln_thrml.knowledge.evidence import ids_of
from pln_thrml.knowledge.terms import Term, brief, show
from pln_thrml.reasoning.conclusion import Conclusion
from pln_thrml.reasoning.joint.confidence import Confidences, Support
from pln_thrml.reasoning.joint.vocabulary import check_mentioned
from pln_thrml.sampling import Estimate, Request, backend
from pln_thrml.sampling.interface import NARROW
from pln_thrml.settings import QUERY_TOLERANCE, RULE_TOLERANCE, Settings

_MOST_GIVENS_TRIED = 30


class Answers:
    def __init__(
        self,
        catalogue: Catalogue,
        questions: Sequence[Formula],
        given: Sequence[Term],
        settings: Settings,
    ) -> None:
        self._questions, self._settings = questions, settings
        self._given = sorted(given, key=show)
        givens = list(map(catalogue.formula, self._given))
        check_mentioned(catalogue, [v for formula in givens for v in variables_of(formula)], None)
        predict = partial(_predict, settings.seed)
        try:
            self.model = Model(catalogue, questions, givens, settings.background, predict)
        except ImpossibleError:
            raise _impossible(self._given, []) from None
        self.confidences = Confidences(self.model)

    def sample(self, outcomes: Sequence[tuple[int, int]]) -> Estimate:
        settings = self._settings
        request = _request(outcomes, settings.tolerance or QUERY_TOLERANCE, settings.seed)
        try:
            return backend(settings.backend)(self.model.graph, request)
        except ImpossibleError:
            raise self._blame() from None

    def is_reached(self, position: int) -> bool:
        return all(map(self.confidences.is_reached, variables_of(self._questions[position])))

    def support(self, position: int) -> Support:
        return self.confidences.of(variables_of(self._questions[position]))

    def conclusion(self, position: int, with_evidence: bool = True) -> Conclusion:
        strength, stderr = self._numbers[position]
        support = self.support(position)
        evidence = ids_of(support.statements()) if with_evidence else ()
        samples, graph = self._estimate.samples, self.model.graph
        return Conclusion(strength, support.confidence, stderr, samples, (), graph, evidence)

    @cached_property
    def _estimate(self) -> Estimate:
        return self.sample(self.model.outcomes)

    @cached_property
    def _numbers(self) -> list[list[float]]:
        numbers: list[list[float]] = np.c_[
            self._estimate.probability[0], self._estimate.stderr[0]
        ].tolist()
        return numbers

    def _blame(self) -> ImpossibleError:
        """Name only givens without which the rest would be possible."""
        model, blamed = self.model, list(range(len(self._given)))
        free = {node for clamps in model.clamps for node in clamps}
        subjects = {node: value for node, value in model.graph.clamped.items() if node not in free}
        for position in list(blamed) if len(blamed) <= _MOST_GIVENS_TRIED else ():
            others = [model.clamps[other] for other in blamed if other != position]
            clamped = subjects | {
                node: value for clamps in others for node, value in clamps.items()
            }
            graph = replace(model.graph, clamped=clamped)
            try:
                direct(graph, plan_network(graph.structure, NARROW))
            except ImpossibleError:
                blamed.remove(position)
        certain = [
            statement.term
            for facts in model.facts.values()
            for fact in facts
            for statement in fact.statements
            if fact.strength in (0, 1)
        ]
        subject_names = [variable[1] for variable in model.subjects]
        return _impossible([self._given[position] for position in blamed], certain + subject_names)


def _impossible(given: Sequence[Term], certain: Sequence[Term]) -> ImpossibleError:
    if given:
        names = brief(("given", *given))
        return ImpossibleError(f"{names} is impossible: the knowledge gives that probability 0")
    names = brief(tuple(certain))
    return ImpossibleError(f"the subjects and certain facts {names} cannot all hold; weaken one")


def _request(outcomes: Sequence[tuple[int, int]], tolerance: float, seed: int) -> Request:
    return Request(
        [node for node, _ in outcomes], tolerance, seed, [value for _, value in outcomes]
    )


def _predict(seed: int, graph: FactorGraph, outcomes: list[tuple[int, int]]) -> Floats:
    """These only size the biases of facts, so they are exact wherever that is cheap."""
    is_wide = plan_network(graph.structure, NARROW, keep_direction=False).core
    estimate = backend("gibbs" if is_wide else "exact")(
        graph, _request(outcomes, RULE_TOLERANCE, seed)
    )
    return np.clip(estimate.probability, estimate.stderr / 2, 1 - estimate.stderr / 2)[0]  # type: ignore[no-any-return]
