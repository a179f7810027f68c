"""Compiling formulas into one model, sampling it once, and reading off their truth values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.formulas import Formula, variables_of
from pln_thrml.compile.joint.model import Model
from pln_thrml.conclusion import Conclusion, sample
from pln_thrml.errors import ImpossibleError, LimitError
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.network import eliminate_to_network, plan_network
from pln_thrml.knowledge.evidence import in_order
from pln_thrml.knowledge.terms import Term, brief, show
from pln_thrml.reasoning.joint.confidence import Confidences, Support
from pln_thrml.reasoning.joint.vocabulary import check_mentioned
from pln_thrml.sampling import Estimate, Request, backend
from pln_thrml.sampling.interface import NARROW
from pln_thrml.settings import QUERY_TOLERANCE, RULE_TOLERANCE, Settings

MAX_EVIDENCE = 10_000_000
_MOST_GIVENS_TRIED = 30


class Answers:
    """Formulas compiled into one model, which can be sampled with any settings."""

    def __init__(
        self,
        catalogue: Catalogue,
        questions: Sequence[Formula],
        given: Sequence[Term],
        background: float,
    ) -> None:
        self._given = sorted(given, key=show)
        givens = list(map(catalogue.formula, self._given))
        check_mentioned(catalogue, [v for formula in givens for v in variables_of(formula)], None)
        try:
            self.model = Model(catalogue, questions, givens, background, _predict)
        except ImpossibleError:
            raise _impossible(self._given, []) from None
        confidences, asked = Confidences(self.model), list(map(variables_of, questions))
        self.supports = list(map(confidences.of, asked))
        self.reached = [all(map(confidences.is_reached, variables)) for variables in asked]
        """Whether evidence reaches each question."""

    def sample(self, outcomes: Sequence[tuple[int, int]], settings: Settings) -> Estimate:
        nodes, values = _apart(outcomes)
        try:
            return sample(self.model.graph, nodes, settings, QUERY_TOLERANCE, values)
        except ImpossibleError:
            raise self._blame() from None

    def conclusions(self, settings: Settings, with_evidence: bool = True) -> list[Conclusion]:
        """One for each question. Listing the evidence of many can take longer than sampling."""
        estimate, graph = self.sample(self.model.outcomes, settings), self.model.graph
        numbers = estimate.probability[0].tolist(), estimate.stderr[0].tolist()
        samples, run = estimate.samples, estimate.chip_run
        evidence = _evidence(self.supports) if with_evidence else [()] * len(self.supports)
        return [
            Conclusion(strength, support.confidence, stderr, samples, (), graph, ids, run)
            for strength, stderr, support, ids in zip(
                *numbers, self.supports, evidence, strict=True
            )
        ]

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
                eliminate_to_network(graph, plan_network(graph.structure, NARROW))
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


def _evidence(supports: Sequence[Support]) -> Iterator[tuple[Term, ...]]:
    ids_of, total = cache(attrgetter("ids")), 0
    for support in supports:
        if (total := total + len(statements := support.statements())) > MAX_EVIDENCE:
            raise LimitError(
                f"these conclusions rest on more than the limit of {MAX_EVIDENCE:,} evidence ids"
                " in all; use thrml-conclusions, which lists none"
            )
        yield in_order([name for statement in statements for name in ids_of(statement)])


def _impossible(given: Sequence[Term], certain: Sequence[Term]) -> ImpossibleError:
    if given:
        names = brief(("given", *given))
        return ImpossibleError(f"{names} is impossible: the knowledge gives that probability 0")
    names = brief(tuple(certain))
    return ImpossibleError(f"the subjects and certain facts {names} cannot all hold; weaken one")


def _apart(outcomes: Sequence[tuple[int, int]]) -> tuple[list[int], list[int]]:
    return [node for node, _ in outcomes], [value for _, value in outcomes]


def _predict(graph: FactorGraph, outcomes: list[tuple[int, int]]) -> Floats:
    """These only size the biases of facts, so they are exact wherever that is cheap."""
    nodes, values = _apart(outcomes)
    found = backend("auto")(graph, Request(nodes, RULE_TOLERANCE, values=values))
    predicted: Floats = np.clip(found.probability, found.stderr / 2, 1 - found.stderr / 2)[0]
    return predicted
