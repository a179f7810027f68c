"""The joint model of a question: one factor graph, and an account of what went into it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import rustworkx as rx

from pln_thrml.arrays import Floats, log, normalised
from pln_thrml.compile.joint.builder import Builder
from pln_thrml.compile.joint.catalogue import Catalogue
from pln_thrml.compile.joint.conclusions import Conclusions
from pln_thrml.compile.joint.formulas import (
    Fact,
    Formula,
    Link,
    Literal,
    Note,
    Variable,
    conjuncts,
    in_copy,
    lifted,
    variables_of,
)
from pln_thrml.compile.joint.groups import Edge, GroupTables
from pln_thrml.compile.joint.orientation import Oriented
from pln_thrml.compile.joint.overrides import Overrides
from pln_thrml.compile.joint.relevance import Group, Relevant
from pln_thrml.errors import ImpossibleError
from pln_thrml.graph import FactorGraph
from pln_thrml.knowledge.evidence import pool
from pln_thrml.knowledge.statements import SYMMETRIC
from pln_thrml.knowledge.terms import show

Predict: TypeAlias = Callable[[FactorGraph, list[tuple[int, int]]], Floats]
"""The probability of each node's having its value."""


class Model:
    """Attributes:
    graph: With the givens clamped.
    outcomes: The node and the value that answer each question.
    links: The directed links into each variable.
    edges: The symmetric links.
    facts: Those that count, on roots and elsewhere.
    notes: Why statements were set aside.
    reduced: Whether loops were cut down in a way that depends on the question.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        questions: Sequence[Formula],
        givens: Sequence[Formula],
        background: float,
        predict: Predict,
    ) -> None:
        self.catalogue, self._background = catalogue, background
        self.asked = dict.fromkeys([v for formula in questions for v in variables_of(formula)])
        self.given = dict.fromkeys([v for formula in givens for v in variables_of(formula)])
        relevant = Relevant(catalogue, list(self.given))
        relevant.collect([*self.asked, *self.given])
        relevant.collect_evidence()
        self._oriented = oriented = Oriented(relevant, list(self.asked))
        self.links, self.reached = oriented.links, oriented.distances.keys()
        self.subjects = [variable for variable in oriented.subjects if variable in self.links]
        self.facts = {
            v: relevant.facts[v] for v in sorted(relevant.facts.keys() & self.links, key=show)
        }
        self.edges: list[Edge] = []
        self.notes, self.reduced = oriented.notes, False
        self._builder = Builder(catalogue)
        self._add_tables()
        self.outcomes = [self._builder.outcome(question) for question in questions]
        subjects = [f for f in relevant.subjects.values() if variables_of(f)[0] in self.links]
        fixed = self._clamps(subjects)
        self._add_evidence(lambda wanted: predict(self._builder.graph(fixed), wanted))
        self.clamps = [self._clamps([given]) for given in givens]
        """What each given clamps."""
        self.graph = self._builder.graph(self._clamps([*subjects, *givens]))

    @property
    def nodes(self) -> dict[Variable, int]:
        return self._builder.nodes

    def variables(self) -> list[Variable]:
        """Those that stand for propositions, and not the helpers."""
        return list(
            dict.fromkeys([*self.links, *[end for edge in self.edges for end in edge.ends]])
        )

    def is_soft(self, variable: Variable) -> bool:
        """Whether a fact on the variable is evidence about the others, rather than its prior."""
        return bool(self.links[variable]) or variable in self._in_groups

    def _clamps(self, formulas: Sequence[Formula]) -> dict[int, int]:
        clamps: dict[int, int] = {}
        for formula in formulas:
            for node, value in map(self._builder.outcome, conjuncts(formula)):
                if clamps.setdefault(node, value) != value:
                    raise ImpossibleError(f"{show(self._builder.names[node])} has two values")
        return clamps

    @cached_property
    def _in_groups(self) -> set[Variable]:
        return {variable for edge in self.edges for variable in edge.ends}

    def _add_tables(self) -> None:
        builder, oriented = self._builder, self._oriented
        for variable in self.links:
            builder.node(variable)
        groups = {
            group: GroupTables(self.catalogue, group, self._terminals(members))
            for group, members in oriented.groups.items()
            if len(members) > 1
        }
        self.edges += [edge for tables in groups.values() for edge in tables.edges]
        conclusions = Conclusions(builder, Overrides(self._stated_links(groups)))
        for group, tables in groups.items():
            tables.add(builder, conclusions, self._leading(oriented.groups[group]))
            self.notes += tables.notes
            self.reduced |= tables.reduced
        for variable, links in self.links.items():
            if variable not in self._in_groups:
                self._add_variable(variable, links, conclusions)
        self.notes += conclusions.notes

    def _add_variable(
        self, variable: Variable, links: list[Link], conclusions: Conclusions
    ) -> None:
        builder, catalogue = self._builder, self.catalogue
        rates = catalogue.base_rates(variable)
        if len(links) == 1 and not catalogue.knowledge.one_ofs:
            antecedent, strength = links[0].antecedent, links[0].strength
            if isinstance(antecedent, Literal):
                pair = rates[0].strength if rates else self._background, strength
                return builder.step(
                    antecedent.variable, variable, *pair[:: antecedent.positive or -1]
                )
        stated = rates if links else self.facts.get(variable, rates)
        usual = catalogue.distribution(variable, stated, self._background)
        if links:
            catalogue.check_totals(variable, links)
            return conclusions.add(variable, links, usual)
        if not stated and (variable in self.given or variable in self._oriented.subjects):
            usual = np.maximum(usual, 1e-9)  # what is given is possible, whatever the background
        return builder.conditional([variable], normalised(usual))

    def _terminals(self, members: list[Variable]) -> list[Variable]:
        def is_evidence(member: Variable) -> bool:
            is_fixed = member in self.given or member in self._oriented.subjects
            return is_fixed or member in self.facts or bool(self.links[member])

        return sorted(members, key=lambda member: (member not in self.asked, is_evidence(member)))

    def _leading(self, members: list[Variable]) -> dict[Variable, Sequence[Link]]:
        """The subject, the members that are concluded, and those that help to conclude them."""
        if not any(self.links[member] for member in members):
            members = [member for member in members if member in self._oriented.subjects][:1]
        elif len(members := [member for member in members if member in self._ranks]) > 1:
            members.sort(key=self._ranks.__getitem__)
        return {member: self.links[member] for member in members}

    @cached_property
    def _ranks(self) -> dict[Variable, int]:
        """An order of all groups' leading members that agrees with the directed links."""
        oriented, groups = self._oriented, self._oriented.relevant.groups
        merged, nodes = oriented.graph(merge_groups=True)
        cycles = {
            n: i for i, part in enumerate(rx.strongly_connected_components(merged)) for n in part
        }
        feeding = {
            parent
            for variable, links in self.links.items()
            for link in links
            for parent in variables_of(link.antecedent)
            if cycles[nodes[parent]] == cycles[nodes[variable]]
        }

        def urgency(variable: Variable) -> str:
            is_first = variable not in groups or variable in oriented.subjects
            return f"{0 if is_first else 1 if self.links[variable] else 2}{show(variable)}"

        order = rx.lexicographical_topological_sort(oriented.graph()[0], key=urgency)
        return {
            variable: rank
            for rank, variable in enumerate(order)
            if self.links[variable] or variable in feeding or variable in oriented.subjects
        }

    def _stated_links(self, groups: dict[Group, GroupTables]) -> Iterator[Link]:
        """Every link in the direction in which it is stated, those set aside on cycles too."""
        for links in self._oriented.relevant.links.values():
            yield from links
        for (subject, _), tables in groups.items():
            for statement in [s for edge in tables.edges for s in edge.table.statements]:
                kind, antecedent, consequent = statement.term
                if kind not in SYMMETRIC:
                    for link in self.catalogue.link(antecedent, consequent, pool([statement])):
                        variable = in_copy(subject, link.variable)
                        yield Link(lifted(subject, link.antecedent), variable, *link[2:])

    def _add_evidence(self, predict: Callable[[list[tuple[int, int]]], Floats]) -> None:
        """One bias for each soft fact, sized so that alone it moves its variable to its target."""
        soft = {variable: facts for variable, facts in self.facts.items() if self.is_soft(variable)}
        wanted = [
            (self.nodes[variable], fact.value) for variable in soft for fact in soft[variable]
        ]
        predicted = iter(predict(wanted) if wanted else ())
        for variable, facts in soft.items():
            self.catalogue.check_totals(variable, facts)
            priors = [next(predicted) for _ in facts]
            likelihood = self._likelihood(variable, facts, np.array(priors))
            if likelihood is None:
                statements = [s for fact in self.facts.pop(variable) for s in fact.statements]
                self.notes.append(
                    Note(statements, "the links rule out what this fact states", True)
                )
            else:
                self._builder.factor([variable], log(likelihood))

    def _likelihood(self, variable: Variable, facts: list[Fact], priors: Floats) -> Floats | None:
        trust = np.array([fact.confidence if self.links[variable] else 1.0 for fact in facts])
        targets = trust * [fact.strength for fact in facts] + (1 - trust) * priors
        priors, targets = (np.append(p, max(1 - p.sum(), 0)) for p in (priors, targets))
        if len(facts) == self.catalogue.size(variable):
            priors[-1] = targets[-1] = 0
        if (targets[priors < 1e-15] > 1e-9).any():
            return None
        ratios = np.where(targets > 1e-15, targets / np.maximum(priors, 1e-300), 0.0)
        likelihood: Floats = np.full(self.catalogue.size(variable), ratios[-1])
        likelihood[[fact.value for fact in facts]] = ratios[:-1]
        return likelihood / float(likelihood.max())
