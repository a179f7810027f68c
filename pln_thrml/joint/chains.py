"""The confidence that chains of statements give: products from the evidence, revised if disjoint.

A chain runs forward along directed links and either way along symmetric ones. One that starts at
a given or at an observed fact may first run backward, as its effect does. A compound antecedent is
as confident as its weakest part. Usual rates start chains only where nothing else reaches.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from pln_thrml.joint.formulas import ALWAYS, Formula, Gate, Literal, Variable, in_copy, variables_of
from pln_thrml.joint.orient import Oriented
from pln_thrml.joint.program import Claim, Link, Place, Source, Tie
from pln_thrml.knowledge.evidence import EvidenceBits
from pln_thrml.knowledge.statements import Statement
from pln_thrml.truth import LEAST_CONFIDENCE, TruthValue, revise

_ORIGINS_KEPT = 3


class Chain(NamedTuple):
    confidence: float
    origin: Variable
    end: Variable
    source: Source = ()
    before: tuple["Chain", ...] = ()


class Support(NamedTuple):
    confidence: float
    chains: Sequence[Chain]

    def statements(self) -> Iterator[Statement]:
        pending, seen = list(self.chains), set()
        while pending:
            if id(chain := pending.pop()) not in seen:
                seen.add(id(chain))
                yield from chain.source
                pending += chain.before


class Chains:
    def __init__(
        self, oriented: Oriented, fixed: Collection[Literal], lowered: Mapping[Source, float]
    ) -> None:
        """`fixed` literals are given. `lowered` holds what contradicted claims have left."""
        self._program = program = oriented.program
        self._lowered = lowered
        self._fixed = {v: value if positive else 1 - value for v, value, positive in fixed}
        self._observed = {
            variable
            for level in oriented.levels
            for observation in level
            for variable in variables_of(observation.formula)
        }
        self._users: dict[Variable, list[tuple[Link, list[Variable]]]] = {}
        self._beside: dict[Variable, list[tuple[Variable, Tie]]] = {}
        self._arrivals: dict[Variable, list[Chain]] = {}
        """Every chain into each variable, of which only a few go on."""
        self._origins: dict[tuple[Variable, bool], list[Variable]] = {}
        self._best: dict[Variable, Chain] = {}
        self._queue: list[tuple[float, int, Variable, bool, Chain]] = []
        self._order = count()
        self._bits, self._masks = EvidenceBits(), dict[int, int]()
        self._usual: set[Variable] = set()
        self._index_links()
        self._start_at_evidence()
        rated = [(v, found) for v, found in program.propositions.items() if found.usual]
        self._start_at_usual_rates([(v, found.usual) for v, found in rated if not found.links])
        self._start_at_usual_rates([(v, found.usual) for v, found in rated if found.links])

    def support(self, variables: Sequence[Variable]) -> Support:
        """Of a formula over these variables. What nothing reaches is false by definition."""
        if len(variables) == 1:
            return self._revised(variables[0])
        supports = [self._revised(v) for v in variables if v not in self._program.unreached]
        chains = [chain for support in supports for chain in support.chains]
        return Support(min([support.confidence for support in supports], default=0.0), chains)

    def _index_links(self) -> None:
        program = self._program
        for proposition in program.propositions.values():
            # A link that the givens stop lends nothing, unless only the background is left.
            live = [link for link in proposition.links if self._may_hold(link.antecedent)]
            for link in live if live or proposition.usual else proposition.links:
                parents = [v for v in variables_of(link.antecedent) if v not in program.unreached]
                for parent in parents:
                    self._users.setdefault(parent, []).append((link, parents))
        for group in program.groups:
            for tie in [tie for block in group.blocks for tie in block.ties]:
                a, b = (in_copy(group.subject, end.variable) for end in (tie.first, tie.second))
                self._beside.setdefault(a, []).append((b, tie))
                self._beside.setdefault(b, []).append((a, tie))

    def _may_hold(self, formula: Formula) -> bool:
        if isinstance(formula, Gate):
            return (any if formula.is_or else all)(map(self._may_hold, formula.parts))
        value = self._fixed.get(formula.variable)
        return value is None or (value == formula.value) == formula.positive

    def _start_at_evidence(self) -> None:
        for variable, proposition in self._program.propositions.items():
            if variable in self._fixed:
                self._push(variable, True, Chain(1.0, variable, variable))
            elif proposition.facts:
                self._start(variable, proposition.facts, variable in self._observed)
            for link in () if variable in self._fixed else proposition.links:
                if link.antecedent == ALWAYS:  # as when it has only guards
                    self._start(variable, [Claim(*link[2:6])], False)
        for formula, claim in self._program.formula_facts:
            for variable in variables_of(formula):
                if variable not in self._fixed:
                    self._start(variable, [claim], True)
        self._spread()

    def _start_at_usual_rates(self, rated: Iterable[tuple[Variable, Sequence[Claim]]]) -> None:
        for variable, rates in rated:
            if variable not in self._best:
                self._usual.add(variable)
                self._start(variable, rates, False)
        self._spread()

    def _start(self, variable: Variable, claims: Sequence[Claim], backward: bool) -> None:
        source = tuple([statement for claim in claims for statement in claim.source])
        confidence = min(map(self._confidence, claims))
        self._push(variable, backward, Chain(confidence, variable, variable, source))

    def _confidence(self, claim: Claim | Link | Tie) -> float:
        return (
            self._lowered.get(claim.source, claim.confidence) if self._lowered else claim.confidence
        )

    def _push(self, variable: Variable, backward: bool, chain: Chain) -> None:
        self._arrivals.setdefault(variable, []).append(chain)
        heapq.heappush(
            self._queue, (-chain.confidence, next(self._order), variable, backward, chain)
        )

    def _spread(self) -> None:
        """Dijkstra's method, keeping the best chain from each of a few origins."""
        while self._queue:
            _, _, variable, backward, chain = heapq.heappop(self._queue)
            origins = self._origins.setdefault((variable, backward), [])
            if len(origins) == _ORIGINS_KEPT or chain.origin in origins:
                continue
            origins.append(chain.origin)
            is_first = self._best.setdefault(variable, chain) is chain
            for link, parents in self._users.get(variable, ()):
                # A subject's own link into an observed variable is the observation itself.
                turns = link.place is Place.OWN and link.head in self._observed
                if len(parents) == 1:
                    self._extend((chain,), link.head, turns, link)
                elif is_first and all(parent in self._best for parent in parents):
                    self._extend(tuple([self._best[v] for v in parents]), link.head, turns, link)
                elif is_first and _is_disjunction(link):
                    self._extend((chain,), link.head, turns, link)
            for other, tie in () if variable in self._usual else self._beside.get(variable, ()):
                self._extend((chain,), other, backward, tie)
            for link in self._program.propositions[variable].links if backward else ():
                for parent in variables_of(link.antecedent):
                    self._extend((chain,), parent, True, link)

    def _extend(
        self, parts: tuple[Chain, ...], variable: Variable, backward: bool, step: Link | Tie
    ) -> None:
        weakest = min(parts, key=lambda part: part.confidence) if parts[1:] else parts[0]
        turns_back = len(weakest.before) == 1 and weakest.before[0].end == variable
        if variable not in self._fixed and variable not in self._usual and not turns_back:
            confidence = self._confidence(step)
            product = confidence and max(weakest.confidence * confidence, LEAST_CONFIDENCE)
            self._push(
                variable, backward, Chain(product, weakest.origin, variable, step.source, parts)
            )

    def _revised(self, variable: Variable) -> Support:
        chains = self._arrivals.get(variable, [])
        if len(chains) > 1:
            chains = list(self._disjoint(sorted(chains, key=lambda chain: -chain.confidence)))
        if len(chains) > 1:
            pooled = revise(*[TruthValue(1.0, chain.confidence) for chain in chains])
            return Support(pooled.confidence, chains)
        return Support(chains[0].confidence if chains else 0.0, chains)

    def _disjoint(self, chains: Sequence[Chain]) -> Iterator[Chain]:
        """Greedily, the chains that share no evidence with those before them."""
        used = 0
        for chain in chains:
            if not used & (evidence := self._evidence(chain)):
                used |= evidence
                yield chain

    def _evidence(self, chain: Chain) -> int:
        """Worked out only where chains meet, and without recursion, as they may be long."""
        known, pending = self._masks, [chain]
        while id(chain) not in known:
            if missing := [part for part in pending[-1].before if id(part) not in known]:
                pending += missing
                continue
            mask = self._bits.of((last := pending.pop()).source)
            for part in last.before:
                mask |= known[id(part)]
            known[id(last)] = mask
        return known[id(chain)]


def _is_disjunction(link: Link) -> bool:
    """Any one part then lets the link fire, so a cycle through another part must not block it."""
    return isinstance(link.antecedent, Gate) and link.antecedent.is_or
