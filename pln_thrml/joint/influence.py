"""How far answers rest on a statement: how far they move when its strength is moved by a half.

This is measured, by compiling and solving the moved program on the CPU.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, reduce
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from pln_thrml.arrays import Floats
from pln_thrml.errors import ConvergenceError, ImpossibleError, LimitError
from pln_thrml.joint.chances import Assumptions
from pln_thrml.joint.formulas import Formula, Variable
from pln_thrml.joint.model import Model, answer, clamp, compile_program, with_the_same_biases
from pln_thrml.joint.program import Block, Claim, Link, Program, Proposition, Source, Tie
from pln_thrml.joint.votes import is_full_table, parents_of
from pln_thrml.knowledge.statements import SYMMETRIC
from pln_thrml.sampling import Estimate
from pln_thrml.settings import Settings

MOVE = 0.5
MOST_RUNS = 64
_FEWEST_RUNS = 2
_NODES_IN_ALL_RUNS = 20_000
_MOST_VALUES_FAVOURED = 4
_FLOODED = 0.005
_ROUGH = Settings(tolerance=0.01)
"""The same whatever the caller's settings are, so that a confidence does not depend on them."""

_Stated = TypeVar("_Stated", Claim, Link, Tie)
_variants: WeakKeyDictionary[Block, dict[object, Block]] = WeakKeyDictionary()
"""The moved forms of each block, kept so that later questions reuse their fits too."""


class Probe:
    """Asks some questions of changed programs. Each method gives how far each answer moves."""

    def __init__(
        self,
        model: Model,
        watched: Sequence[Formula],
        questions: Sequence[Formula],
        givens: Sequence[Formula],
        exact: Estimate | None,
    ) -> None:
        """`exact` holds the answers, if they are already known exactly."""
        self.model, self.questions, self.givens = model, questions, givens
        self._watched, self._exact = watched, exact
        self.of_statements = cache(self._of_statements)
        self.of_background = cache(self._of_background)
        self.of_base_rate = cache(self._of_base_rate)

    @cached_property
    def unmoved(self) -> Estimate:
        return self._exact or self._ask(self.model)

    @property
    def runs(self) -> int:
        """How many changed programs are affordable."""
        if self.unmoved.samples:
            return 2 * _FEWEST_RUNS
        loops = [len(block.ties) ** 2 for block in self.model.couplings if len(block.members) > 2]
        cost = self.model.tabulated.graph.size + sum(loops)
        runs = MOST_RUNS
        while runs > _FEWEST_RUNS and runs * cost > _NODES_IN_ALL_RUNS:
            runs //= 2
        return runs

    def _of_statements(self, *sources: Source) -> Floats:
        return self._shift(moved(self.model, set(sources)), self._assumptions)

    def _of_background(self) -> Floats:
        """In a cycle too large for tables the links keep their chances, lest all become vetoes."""
        background = _away(self._assumptions.background)
        if not self.model.tabulated.mechanisms:
            changed = self._assumptions._replace(background=background)
            return self._shift(self.model.program, changed)
        leaking = self._assumptions._replace(leak=background)
        unfitted = with_the_same_biases(self.model, leaking, self._watched)
        if not _floods_a_fact(unfitted):
            return self._shift(self.model.program, leaking)
        # A new fit would need worlds too rare to simulate, so the facts keep their biases.
        return self._shift_to(lambda: unfitted)

    def _of_base_rate(self, variable: Variable) -> Floats:
        """If the variable had a base rate far from the background."""
        program = self.model.program
        rate = Claim(1, _away(self._assumptions.background), 0.5, ())
        changed = program.propositions[variable]._replace(usual=(rate,))
        propositions = {**program.propositions, variable: changed}
        return self._shift(replace(program, propositions=propositions), self._assumptions)

    def of_even_shares(self, size: int) -> Floats:
        """If the unstated values of `OneOf`s did not share evenly what remains."""
        values = range(min(size, _MOST_VALUES_FAVOURED))
        assumed = [self._assumptions._replace(favoured=value) for value in values]
        return reduce(np.maximum, [self._shift(self.model.program, each) for each in assumed])

    def of_exceptions(self) -> Floats:
        """If certain links had none. Only a contradiction makes an answer depend on them."""
        return self._shift(self.model.program, self._assumptions._replace(are_links_open=False))

    def of_deadlocks(self) -> Floats:
        """If links without exceptions that contradict each other had other votes."""
        tilted = [self._assumptions._replace(tilt=tilt) for tilt in (0.1, 10.0)]
        return reduce(np.minimum, [self._shift(self.model.program, each) for each in tilted])

    @property
    def _assumptions(self) -> Assumptions:
        return self.model.oriented.assumptions

    def _shift(self, program: Program, assumptions: Assumptions) -> Floats:
        return self._shift_to(
            lambda: compile_program(program, assumptions, self._watched, _ROUGH, self.model)
        )

    def _shift_to(self, compile_moved: Callable[[], Model]) -> Floats:
        before: Floats = self.unmoved.probability[0]
        try:
            after = self._ask(compile_moved())
        except ImpossibleError:
            return np.zeros_like(before)
        except (ConvergenceError, LimitError):  # what cannot be measured may be anything
            return np.full_like(before, MOVE)
        shift: Floats = np.abs(after.probability[0] - before)
        return shift

    def _ask(self, model: Model) -> Estimate:
        graph = clamp(model.fitted.graph, model.tabulated, self.givens)
        return answer(model, graph, list(map(model.tabulated.outcome, self.questions)), _ROUGH)


def _floods_a_fact(model: Model) -> bool:
    """Whether the links alone make an observed fact all but certain, against its strength."""
    observations = [observation for level in model.oriented.levels for observation in level]
    if not observations:
        return False
    outcomes = [model.tabulated.outcome(observation.formula) for observation in observations]
    held = answer(model, model.tabulated.graph, outcomes, _ROUGH).probability[0]
    stated = np.array([observation.claim.strength for observation in observations])
    return bool(((np.minimum(held, 1 - held) < _FLOODED) & (abs(held - stated) > _FLOODED)).any())


def assumed_variables(model: Model) -> list[Variable]:
    """Those whose chances the background, or an even share among values, takes part in."""
    program, found = model.program, []
    for variable, (size, links, facts, usual, best) in program.propositions.items():
        stated = usual or (() if links else facts)
        if len(stated) >= size - 1:
            continue
        if not links:
            if variable not in program.unreached and variable not in program.assumed:
                found.append(variable)
            continue
        acts = model.oriented.decisions[variable].acts
        is_table = len(acts) > 1 and all(10 * link.confidence >= best for link in links)
        if is_table and is_full_table(acts) and len(links) >= len(acts) * (size - 1):
            rows = np.prod([program.propositions[parent].size for parent in parents_of(acts)])
            if len(acts) == rows:
                continue
        found.append(variable)
    return found


def moved(model: Model, sources: set[Source]) -> Program:
    """The program with these strengths moved. A loop that was fitted by sampling stays as it is."""
    program = model.program

    def each(stated: tuple[_Stated, ...]) -> tuple[_Stated, ...]:
        return tuple([_moved(one) if one.source in sources else one for one in stated])

    def block_of(block: Block) -> Block:
        coupling = model.couplings[block]
        ties = [
            tie._replace(strength=_given_way(tie.strength, held)) if tie.source in sources else tie
            for tie, held in zip(block.ties, coupling.strengths, strict=True)
        ]
        changed = tuple(map(each, block.rates)), tuple(ties)
        if coupling.error or changed == (block.rates, block.ties):
            return block
        variants = _variants.setdefault(block, {})
        if changed not in variants:
            if len(variants) == 2 * MOST_RUNS:
                variants.clear()
            variants[changed] = Block(block.members, block.sizes, *changed)
        return variants[changed]

    return replace(
        program,
        propositions={
            variable: Proposition(size, each(links), each(facts), each(usual), best)
            for variable, (size, links, facts, usual, best) in program.propositions.items()
        },
        formula_facts=tuple([f._replace(claim=each((f.claim,))[0]) for f in program.formula_facts]),
        groups=tuple(
            group._replace(
                rates=tuple(map(each, group.rates)), blocks=tuple(map(block_of, group.blocks))
            )
            for group in program.groups
        ),
    )


def _moved(stated: _Stated) -> _Stated:
    strength = _away(stated.strength)
    if isinstance(stated, Link):
        if stated.choices:  # its strength is that of the hidden draw
            return stated
        if stated.source[0].expression[0] in SYMMETRIC and not stated.is_denial:
            mutual = _away(stated.strength / (2 - stated.strength))
            strength = 2 * mutual / (1 + mutual)
    return stated._replace(strength=strength)


def _away(strength: float) -> float:
    return strength + MOVE if strength <= MOVE else strength - MOVE


def _given_way(stated: float, held: float) -> float:
    """A link that could not hold is moved further the way that it gave, as the other is barred."""
    if abs(stated - held) < 0.01:
        return _away(stated)
    return 0.0 if held < stated else 1.0
