"""The third stage: the factor graph of an oriented program. Nothing is sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pln_thrml.arrays import log
from pln_thrml.graph import FactorGraph
from pln_thrml.graph.mechanisms import Mechanism
from pln_thrml.joint.builder import Builder, truth_table
from pln_thrml.joint.chances import Act
from pln_thrml.joint.conclusions import add_conclusion
from pln_thrml.joint.couplings import Coupling
from pln_thrml.joint.fixpoints import Member, add_cycle
from pln_thrml.joint.formulas import Formula, Literal, Variable, conjuncts, variables_of
from pln_thrml.joint.members import add_group
from pln_thrml.joint.orient import Decision, Oriented, Veto
from pln_thrml.joint.program import Block

Outcome = tuple[int, int]
"""A node and one of its values."""


@dataclass(frozen=True)
class Tabulated:
    graph: FactorGraph
    """The model before its facts are fitted. Its subjects are clamped, and its givens are not."""
    mechanisms: tuple[Mechanism, ...]
    """How the nodes that have no table are drawn."""
    nodes: Mapping[Variable, int]
    outcomes: Mapping[Formula, Outcome]
    """For each formula that is watched or observed, what means that it holds."""

    def outcome(self, formula: Formula) -> Outcome:
        """Of a watched formula, or of a literal that needs no node of its own."""
        if formula in self.outcomes or not isinstance(formula, Literal):
            return self.outcomes[formula]
        variable, value, positive = formula
        return self.nodes[variable], value if positive else 1 - value


def tabulate(
    oriented: Oriented, couplings: Mapping[Block, Coupling], watched: Sequence[Formula]
) -> Tabulated:
    """`watched` are the formulas that may be asked or given."""
    program, decisions = oriented.program, dict(oriented.decisions)
    builder = Builder({variable: found.size for variable, found in program.propositions.items()})
    members = {member for group in program.groups for member in group.members}
    drawn_as: dict[Variable, Variable] = {}
    for cycle in oriented.cycles:
        parts: dict[Variable, Member] = {}
        for variable in cycle:
            start, acts = decisions.pop(variable)
            if variable in members:
                drawn_as[variable] = builder.helper("drawn")
                outside = [
                    act for act in acts if set(cycle).isdisjoint(variables_of(act.condition))
                ]
                decisions[variable] = Decision(start, tuple(outside))
                drawn = Act(Literal(drawn_as[variable]), (0.0, 1.0), 1.0, (), ())
                start, acts = (1.0, 0.0), (drawn, *[act for act in acts if act not in outside])
            assert start
            parts[variable] = acts, start
        add_cycle(builder, parts)
    for variable, (start, acts) in decisions.items():
        if start and variable not in members:
            add_conclusion(builder, variable, acts, start)
    for group in program.groups:
        add_group(
            builder, group, couplings, decisions, oriented.turns, drawn_as, oriented.assumptions
        )
    for veto in oriented.vetoes:
        _add_veto(builder, veto)
    observed = [observation.formula for level in oriented.levels for observation in level]
    outcomes = {formula: builder.outcome(formula) for formula in (*watched, *observed)}
    subjects = [
        builder.outcome(part) for subject in program.subjects for part in conjuncts(subject)
    ]
    graph = builder.graph(dict(subjects))
    return Tabulated(graph, tuple(builder.mechanisms), builder.nodes, outcomes)


def _add_veto(builder: Builder, veto: Veto) -> None:
    condition, head = veto.condition, veto.link.head
    if len(variables_of(condition)) > 4:
        condition = builder.spin(condition)
    scope = [*[variable for variable in variables_of(condition) if variable != head], head]
    fires = truth_table(condition, scope, builder.shape(scope))
    builder.factor(scope, log(np.where(fires, veto.kept, 1.0)))
