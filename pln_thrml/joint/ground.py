"""The first stage: from knowledge and a question to the ground program that bears on it.

The program holds the causes of what is asked and given, and all the evidence that is connected
with those. What it leaves out cannot move an answer, so every program is a part of one model.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse
from typing import NamedTuple

from pln_thrml.joint.downstream import Downstream
from pln_thrml.joint.formulas import (
    NOBODY,
    Formula,
    Literal,
    Variable,
    conjuncts,
    in_copy,
    lifted,
    sort_key,
    split_copy,
    variables_of,
)
from pln_thrml.joint.links import Links
from pln_thrml.joint.observations import observed, observed_among, observed_in_copy
from pln_thrml.joint.program import Group, Program
from pln_thrml.joint.reading import is_choice, is_one_of
from pln_thrml.joint.scope import Scope, Tied
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.terms import Term


class _Subject(NamedTuple):
    name: Term
    is_subject: bool = True  # sets it apart from any variable


_Node = Variable | Tied | _Subject
"""A component or a copy is a node of its own, so that what it needs is listed only once."""


class _Evidence:
    """The observations found so far, as the effects through which each node is a cause of one."""

    def __init__(self, scope: Scope, background: float) -> None:
        self.scope, self.background = scope, background
        self.effects: dict[_Node, list[_Node]] = {}
        self._included: set[_Node] = set()
        self._downstream = Downstream(scope)
        self._include(observed(scope, background))

    def look_after(self, nodes: Iterable[_Node]) -> bool:
        """Find the observations that rules conclude from these. Returns whether any is new."""
        scope = self.scope
        terms = (term for node in _variables(nodes) for term in scope.reader.terms(node).values())
        return self._include(observed_among(scope, self._downstream.facts_after(terms)))

    def _include(self, observations: Sequence[Variable]) -> bool:
        new = [v for v in dict.fromkeys(observations) if v not in self._included]
        self._included.update(new)
        for node in new:
            for cause in _causes(self.scope, node):
                self.effects.setdefault(cause, []).append(node)
                if cause not in self._included:
                    self._included.add(cause)
                    new.append(cause)
        return bool(new)


def ground(
    knowledge: Knowledge, asked: Sequence[Variable], givens: Sequence[Formula], background: float
) -> Program:
    """The values of the givens matter only where nothing else reaches them.

    Raises:
        LimitError: Rules have too many instances.
    """
    with scope_for(knowledge, givens) as scope:
        roots = [*asked, *[variable for given in givens for variable in variables_of(given)]]
        nodes = _needed(scope, roots, {})
        if knowledge.concluding.terms or any(map(_is_outside_copies, nodes)):
            evidence = _evidence(scope, background)
            evidence.look_after(nodes)
            while not evidence.effects.keys().isdisjoint(nodes):
                nodes = _needed(scope, roots, evidence.effects)
                if not evidence.look_after(nodes):
                    break
        return _program(scope, nodes, givens)


def causes_of(scope: Scope, variables: Sequence[Variable]) -> list[Variable]:
    """The variables, and all that statements name among their causes."""
    return list(filterfalse(is_choice, _variables(_needed(scope, variables, {}))))


def newly_reached(knowledge: Knowledge, givens: Sequence[Formula]) -> frozenset[Variable]:
    """The variables that evidence reaches only because they are given."""
    with scope_for(knowledge, givens) as scope:
        return scope.given


@contextmanager
def scope_for(knowledge: Knowledge, givens: Sequence[Formula]) -> Iterator[Scope]:
    """The kept scope for these givens. One that an error left half-discovered is dropped."""
    views, links = knowledge.views, Links.of(knowledge)
    scopes: list[Scope] = views.kept(Scope, lambda: [Scope(links, frozenset())])
    variables = [variable for given in givens for variable in variables_of(given)]
    try:
        scopes[0].binder.renew_budget()
        scopes[0].discover(variables)
        unreached = frozenset(filterfalse(scopes[0].is_known, variables))
        if unreached and scopes[-1].given != unreached:
            scopes[1:] = [Scope(links, unreached)]
        scope = scopes[-1] if unreached else scopes[0]
        scope.binder.renew_budget()
        yield scope
    except BaseException:
        views.pop(Scope, None)
        raise


def _is_outside_copies(node: _Node) -> bool:
    return not isinstance(node, Tied | _Subject) and split_copy(node)[0] is NOBODY


def _causes(scope: Scope, node: _Node) -> list[_Node]:
    """What must be in any program that holds a node."""
    if type(node) is Tied:
        return scope.set_by_links(node)
    if type(node) is _Subject:
        return observed_in_copy(scope, node.name)
    if node not in scope.propositions:
        scope.discover([node])
    found = [parent for link in scope.propositions[node].links for parent in link.parents()]
    for formula, _ in scope.formula_facts.get(node, ()):
        found += variables_of(formula)
    if tied := scope.tied(node):
        found.append(tied)
    if (subject := split_copy(node)[0]) is not NOBODY:
        found.append(_Subject(subject))
    return found


def _needed(scope: Scope, roots: Iterable[_Node], effects: dict[_Node, list[_Node]]) -> list[_Node]:
    found = list(dict.fromkeys(roots))
    scope.discover(found)
    seen = set(found)
    for node in found:
        for other in *_causes(scope, node), *effects.get(node, ()):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def _evidence(scope: Scope, background: float) -> _Evidence:
    kept: _Evidence | None = scope.knowledge.views.get(_Evidence)
    if not kept or kept.scope is not scope or kept.background != background:
        kept = scope.knowledge.views[_Evidence] = _Evidence(scope, background)
    return kept


def _variables(nodes: Iterable[_Node]) -> list[Variable]:
    return [node for node in nodes if type(node) not in (Tied, _Subject)]


def _program(scope: Scope, nodes: Sequence[_Node], givens: Sequence[Formula]) -> Program:
    variables = _variables(nodes)
    names = sorted([node.name for node in nodes if type(node) is _Subject], key=repr)
    subjects = [lifted(name, scope.reader.formula(name)) for name in names]
    assumed = {}
    for part in [part for given in (*subjects, *givens) for part in conjuncts(given)]:
        if isinstance(part, Literal):
            size, _, _, usual, _ = scope.propositions[part.variable]
            is_new = part.variable in scope.given or scope.is_subject(part.variable)
            if is_new and not usual and (part.positive or size == 2):
                assumed[part.variable] = part.value if part.positive else 1 - part.value
    groups = _groups(scope, variables) if any(type(node) is Tied for node in nodes) else []
    on_the_way = [member for group in groups for member in group.members]
    scope.discover(on_the_way)
    variables = sorted({*variables, *on_the_way}, key=repr)
    formula_facts = {fact for v in variables for fact in scope.formula_facts.get(v, ())}
    propositions = {variable: scope.propositions[variable] for variable in variables}
    unreached = frozenset(variables) - scope.reached
    for variable in filter(is_one_of, unreached):  # one more value, in which no `Is` holds
        propositions[variable] = propositions[variable]._replace(
            size=propositions[variable].size + 1
        )
    return Program(
        propositions,
        unreached,
        tuple(sorted(formula_facts, key=lambda fact: sort_key(fact.formula))),
        tuple(groups),
        tuple(subjects),
        assumed,
    )


def _groups(scope: Scope, variables: Iterable[Variable]) -> list[Group]:
    touched: dict[Tied, list[Variable]] = {}
    for variable in variables:
        if tied := scope.tied(variable):
            touched.setdefault(tied, []).append(split_copy(variable)[1])
    groups = []
    for (subject, component), concepts in touched.items():
        blocks = component.blocks_joining(concepts)
        inside = {*concepts, *[member for block in blocks for member in block.members]}
        members = tuple([in_copy(subject, concept) for concept in sorted(inside, key=repr)])
        rates = tuple([scope.links.rates.of(split_copy(member)[1]) for member in members])
        groups.append(Group(subject, members, rates, blocks, component.arrows, component.left_out))
    return sorted(groups, key=lambda group: repr(group.members[0]))
