"""Links into one goal that never fire together: an exception and its rule, or rows of a table.

They are merged into one link, with the chance that any of them fires and their mean strength. A
rule keeps only the chance that its exceptions leave: of a bird that is a penguin with probability
0.3, the link from penguin decides 0.3 and the link from bird the other 0.7.
"""

import heapq
from collections.abc import Iterable
from itertools import count

from pln_thrml.arrays import ratio
from pln_thrml.knowledge.statements import is_connective, opposite
from pln_thrml.knowledge.terms import Term
from pln_thrml.proofs.arguments import Argument, Firing, pooled
from pln_thrml.proofs.derived import Derived

# A link overrides another where the joint model would silence that one more often than not.
LEAST_CONFIDENCE_TO_OVERRIDE = 0.25
_LEAST_LEAD_OF_INHERITANCE = 0.25
_LEAST_LEAD_OF_IMPLICATION = 0.8
_NEGLIGIBLE_CHANCE = 0.001


class Specificity:
    """How surely one antecedent entails another, by the links that the search has followed."""

    def __init__(self) -> None:
        self._links_into: dict[Term, list[Argument]] = {}
        self._chains_into: dict[Term, dict[Term, float]] = {}

    def note(self, goal: Term, arguments: list[Argument]) -> None:
        self._links_into[goal] = arguments

    def overrides(self, special: Firing, general: Firing) -> bool:
        a, b = special.antecedent, general.antecedent
        least = _LEAST_LEAD_OF_IMPLICATION if special.is_implication else _LEAST_LEAD_OF_INHERITANCE
        is_confident = special.link.confidence >= LEAST_CONFIDENCE_TO_OVERRIDE
        return is_confident and self._entails(a, b) - self._entails(b, a) >= least

    def chains_into(self, term: Term) -> dict[Term, float]:
        """For each term that leads to this one, the strength of its strongest chain of links."""
        if term not in self._chains_into:
            found: dict[Term, float] = {}
            ties = count()
            queue = [(-1.0, next(ties), term)]
            while queue:
                negated_strength, _, nearest = heapq.heappop(queue)
                if nearest in found:
                    continue
                found[nearest] = -negated_strength
                for argument in self._links_into.get(nearest, ()):
                    if firing := argument.firing:
                        strength = found[nearest] * firing.link.strength
                        if strength >= _LEAST_LEAD_OF_INHERITANCE:
                            heapq.heappush(queue, (-strength, next(ties), firing.antecedent))
            self._chains_into[term] = found
        return self._chains_into[term]

    def _entails(self, a: Term, b: Term) -> float:
        if is_connective(b) and b[0] == "And":
            return min(self._entails(a, part) for part in b[1:])
        if is_connective(a) and a[0] == "Or":
            return min(self._entails(part, b) for part in a[1:])
        ways = [self.chains_into(b).get(a, 0.0)]
        if is_connective(b):
            ways += [self._entails(a, part) for part in b[1:]]
        if is_connective(a):
            ways += [self._entails(part, b) for part in a[1:]]
        return max(ways)


def with_exceptions_merged(arguments: list[Argument], specificity: Specificity) -> list[Argument]:
    """Every argument here has a `firing`."""
    if len({firing_of(argument).link.strength for argument in arguments}) < 2:
        return arguments
    exceptions = _exceptions_to_each(arguments, specificity)
    merged = dict(enumerate(arguments))
    hosts = list(range(len(arguments)))
    for rule in sorted(merged, key=lambda position: len(exceptions[position])):
        others = sorted({_host(exception, hosts) for exception in exceptions[rule]} - {rule})
        if others:
            taken = sum(firing_of(merged[other]).chance for other in others)
            general, host = merged.pop(rule), others[0]
            merged[host] = _merged(merged[host], general, firing_of(general).chance - taken)
            hosts[rule] = host
    return list(merged.values())


def with_rows_merged(arguments: list[Argument]) -> list[Argument]:
    """Merge the links whose conjunctions have the same terms with different signs."""
    tables: dict[frozenset[Term], dict[frozenset[Term], Argument]] = {}
    others = []
    for argument in arguments:
        antecedent = firing_of(argument).antecedent
        if is_connective(antecedent) and antecedent[0] == "And":
            row = frozenset(antecedent[1:])
            rows = tables.setdefault(row.union(map(opposite, row)), {})
            if rows.setdefault(row, argument) is argument:
                continue
        others.append(argument)
    for rows in tables.values():
        table, *rest = sorted(rows.values(), key=lambda row: -firing_of(row).chance)
        for argument in rest:
            table = _merged(table, argument, firing_of(argument).chance)
        others.append(table)
    return others


def firing_of(argument: Argument) -> Firing:
    assert argument.firing
    return argument.firing


def _exceptions_to_each(arguments: list[Argument], specificity: Specificity) -> list[list[int]]:
    firings = [firing_of(argument) for argument in arguments]
    holders: dict[Term, set[int]] = {}
    for position, firing in enumerate(firings):
        for part in _parts(firing.antecedent):
            holders.setdefault(part, set()).add(position)

    def may_entail(term: Term) -> list[set[int]]:
        """Groups of the arguments worth comparing, since comparing all pairs is too slow."""
        if not is_connective(term):
            return [holders[source] for source in holders.keys() & specificity.chains_into(term)]
        of_parts = [may_entail(part) for part in term[1:]]
        if term[0] == "And":
            return min(of_parts, key=lambda groups: sum(map(len, groups)))
        return [group for groups in of_parts for group in groups]

    def overrides(special: int, general: int) -> bool:
        if arguments[special].trail.is_reversed and not arguments[general].trail.is_reversed:
            return False
        return specificity.overrides(firings[special], firings[general])

    return [
        [other for other in set().union(*may_entail(firing.antecedent)) if overrides(other, rule)]
        for rule, firing in enumerate(firings)
    ]


def _parts(formula: Term) -> Iterable[Term]:
    if is_connective(formula):
        return [term for part in formula[1:] for term in _parts(part)]
    return [formula]


def _host(position: int, hosts: list[int]) -> int:
    """The argument into which the one at `position` has been merged."""
    while hosts[position] != position:
        position = hosts[position]
    return position


def _merged(host: Argument, guest: Argument, chance: float) -> Argument:
    """One link that fires when `host` does, and with `chance` more as `guest`."""
    first, second = firing_of(host), firing_of(guest)
    chance = min(chance, 1 - first.chance)
    if chance < _NEGLIGIBLE_CHANCE * first.chance:
        return host
    total = first.chance + chance
    strength = first.chance * first.link.strength + chance * second.link.strength
    firing = second._replace(
        premise=Derived(total, first.premise.confidence),
        link=Derived(ratio(strength, total), first.link.confidence),
    )
    # An argument's confidence is in proportion to the chance that it fires.
    confidence = host.value.confidence + guest.value.confidence * ratio(chance, second.chance)
    confidence = min(confidence, max(first.link.confidence, second.link.confidence))
    trail = pooled([host.trail, guest.trail])
    return host._replace(value=firing.conclusion(confidence), firing=firing, trail=trail)
