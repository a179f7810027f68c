"""A compiled model, and the last stage: its probabilities, with the givens clamped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pln_thrml.errors import ImpossibleError
from pln_thrml.graph import FactorGraph
from pln_thrml.joint.chances import Assumptions
from pln_thrml.joint.couplings import Coupling, couple
from pln_thrml.joint.fit import Fitted, fit_facts
from pln_thrml.joint.formulas import Formula
from pln_thrml.joint.methods import ANSWER_SHARE, estimator, tolerance_of
from pln_thrml.joint.orient import Oriented, orient
from pln_thrml.joint.program import Block, Program
from pln_thrml.joint.tabulate import Tabulated, tabulate
from pln_thrml.sampling import Estimate
from pln_thrml.settings import Settings

_UNSEEN = 1e-7


@dataclass(frozen=True)
class Model:
    """The value of each stage."""

    oriented: Oriented
    couplings: Mapping[Block, Coupling]
    tabulated: Tabulated
    fitted: Fitted

    @property
    def program(self) -> Program:
        return self.oriented.program

    @property
    def error(self) -> float:
        """The standard error that sampled fits leave."""
        loops = max([coupling.error for coupling in self.couplings.values()], default=0.0)
        return math.hypot(loops, self.fitted.error)


def compile_program(
    program: Program,
    assumptions: Assumptions,
    watched: Sequence[Formula],
    settings: Settings,
    earlier: Model | None = None,
) -> Model:
    """The settings matter only to fits that have to be sampled.

    Blocks that an `earlier` model has fitted keep that fit, whatever its settings were.
    """
    known = earlier.couplings if earlier else {}
    couplings = {
        block: known.get(block) or couple(block, settings)
        for group in program.groups
        for block in group.blocks
    }
    oriented = orient(program, assumptions)
    tabulated = tabulate(oriented, couplings, watched)
    return Model(oriented, couplings, tabulated, fit_facts(tabulated, oriented.levels, settings))


def with_the_same_biases(
    model: Model, assumptions: Assumptions, watched: Sequence[Formula]
) -> Model:
    """The model with nothing fitted again, under assumptions that change only its numbers."""
    oriented = orient(model.program, assumptions)
    tabulated = tabulate(oriented, model.couplings, watched)
    biases = model.fitted.graph.factors[len(model.tabulated.graph.factors) :]
    graph = replace(tabulated.graph, factors=[*tabulated.graph.factors, *biases])
    return Model(oriented, model.couplings, tabulated, replace(model.fitted, graph=graph))


def clamp(graph: FactorGraph, tabulated: Tabulated, givens: Sequence[Formula]) -> FactorGraph:
    """Raises `ImpossibleError` if two of the givens give one node different values."""
    clamped = dict(graph.clamped)
    for node, value in map(tabulated.outcome, givens):
        if clamped.setdefault(node, value) != value:
            raise ImpossibleError("what is given has probability 0")
    return replace(graph, clamped=clamped) if givens else graph


def answer(
    model: Model, graph: FactorGraph, outcomes: Sequence[tuple[int, int]], settings: Settings
) -> Estimate:
    """The probabilities of some outcomes in the model's `graph`, once that is clamped."""
    error = model.error
    tolerance = tolerance_of(settings) * (ANSWER_SHARE if error else 1.0)
    nodes, values = [node for node, _ in outcomes], [value for _, value in outcomes]
    if settings.backend == "tsu":
        graph = _without_openings(graph)
    found = estimator(settings, model.tabulated.mechanisms)(graph, nodes, values, tolerance)
    if not error:
        return found
    method = f"{found.method}+sampled-fit"
    return replace(found, stderr=np.hypot(found.stderr, error), method=method)


def _without_openings(graph: FactorGraph) -> FactorGraph:
    """A chip has certain gates for free, unlike nearly certain ones. Only evidence needs those."""
    children = {node for f in graph.factors if f.arity > 1 for node in f.nodes[:, -1].tolist()}
    if not all(group.directed for group in graph.factors) or not children.isdisjoint(graph.clamped):
        return graph
    factors = []
    for group in graph.factors:
        is_opening = (group.log_tables < math.log(_UNSEEN)) & ~np.isin(
            group.nodes[:, -1:], list(graph.clamped)
        )
        factors.append(replace(group, log_tables=np.where(is_opening, -np.inf, group.log_tables)))
    return replace(graph, factors=factors)
