"""Confidence in closed form: products along chains from the evidence, revised where disjoint.

A chain runs forward along directed links and either way along symmetric ones. One that starts at
a given or at a fact on a conclusion may first run backward, as its effect does. A compound
antecedent is as confident as its weakest part. Base rates start chains only where nothing else
reaches.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from pln_thrml.compile.joint.formulas import NOBODY, Fact, Link, Variable, split_copy, variables_of
from pln_thrml.compile.joint.model import Model
from pln_thrml.knowledge.evidence import EvidenceBits
from pln_thrml.knowledge.statements import Statement
from pln_thrml.truth import LEAST_CONFIDENCE, TruthValue, revise

_ORIGINS_KEPT = 3


class _Chain(NamedTuple):
    confidence: float
    origin: Variable
    end: Variable
    statements: Sequence[Statement] = ()
    before: tuple["_Chain", ...] = ()


class Support(NamedTuple):
    confidence: float
    chains: Sequence[_Chain]

    def statements(self) -> list[Statement]:
        return list(_statements(self.chains))


class Confidences:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._fixed = {*model.given, *model.subjects}
        self._users: dict[Variable, list[tuple[Link, list[Variable]]]] = {}
        for links in model.links.values():
            for link in links:
                parents = [v for v in variables_of(link.antecedent) if v in model.reached]
                for parent in parents:
                    self._users.setdefault(parent, []).append((link, parents))
        self._beside: dict[Variable, list[tuple[Variable, float, Sequence[Statement]]]] = {}
        for (a, b), table in model.edges:
            self._beside.setdefault(a, []).append((b, table.confidence, table.statements))
            self._beside.setdefault(b, []).append((a, table.confidence, table.statements))
        self._arrivals: dict[Variable, list[_Chain]] = {}
        """Every chain into each variable, of which only a few go on."""
        self._origins: dict[tuple[Variable, bool], list[Variable]] = {}
        self._best: dict[Variable, _Chain] = {}
        self._queue: list[tuple[float, int, Variable, bool, _Chain]] = []
        self._order = count()
        self._bits, self._masks = EvidenceBits(), dict[int, int]()
        self._rated: set[Variable] = set()
        for variable in model.links:
            if variable in self._fixed:
                self._push(variable, True, _Chain(1.0, variable, variable))
            elif facts := model.facts.get(variable):
                self._push(variable, model.is_soft(variable), _start(variable, facts))
        self._spread()
        for variable in model.links:
            if variable not in self._best and (rates := model.catalogue.base_rates(variable)):
                self._rated.add(variable)
                if split_copy(variable)[0] is NOBODY:
                    self._push(variable, False, _start(variable, rates))
        self._spread()

    def is_reached(self, variable: Variable) -> bool:
        return variable in self._best

    def of(self, variables: Sequence[Variable]) -> Support:
        """The support of a formula over these variables."""
        if len(variables) == 1:
            return self._revised(variables[0])
        supports = list(map(self._revised, variables))
        chains = [chain for support in supports for chain in support.chains]
        return Support(min(support.confidence for support in supports), chains)

    def _revised(self, variable: Variable) -> Support:
        chains = self._arrivals.get(variable, [])
        if variable in self._rated:
            chains = [_start(variable, self._model.catalogue.base_rates(variable))]
        if len(chains) > 1:
            chains = list(self._disjoint(sorted(chains, key=lambda chain: -chain.confidence)))
        if len(chains) > 1:
            pooled = revise(*[TruthValue(1.0, chain.confidence) for chain in chains])
            return Support(pooled.confidence, chains)
        return Support(chains[0].confidence if chains else 0.0, chains)

    def _disjoint(self, chains: Sequence[_Chain]) -> Iterator[_Chain]:
        """Greedily, the chains that share no evidence with those before them."""
        used = 0
        for chain in chains:
            if not used & (evidence := self._evidence(chain)):
                used |= evidence
                yield chain

    def _evidence(self, chain: _Chain) -> int:
        """Worked out only where chains meet, and without recursion, as they may be long."""
        known, pending = self._masks, [chain]
        while id(chain) not in known:
            if missing := [part for part in pending[-1].before if id(part) not in known]:
                pending += missing
                continue
            mask = self._bits.of((last := pending.pop()).statements)
            for part in last.before:
                mask |= known[id(part)]
            known[id(last)] = mask
        return known[id(chain)]

    def _push(self, variable: Variable, backward: bool, chain: _Chain) -> None:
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
                if len(parents) == 1:
                    self._extend((chain,), link.variable, False, link.confidence, link.statements)
                elif is_first and all(parent in self._best for parent in parents):
                    parts = tuple([self._best[parent] for parent in parents])
                    self._extend(parts, link.variable, False, link.confidence, link.statements)
            for step in () if variable in self._rated else self._beside.get(variable, ()):
                self._extend((chain,), step[0], backward, *step[1:])
            for link in self._model.links.get(variable, ()) if backward else ():
                for parent in variables_of(link.antecedent):
                    self._extend((chain,), parent, True, link.confidence, link.statements)

    def _extend(
        self,
        parts: tuple[_Chain, ...],
        variable: Variable,
        backward: bool,
        confidence: float,
        statements: Sequence[Statement],
    ) -> None:
        weakest = min(parts, key=lambda part: part.confidence) if parts[1:] else parts[0]
        turns_back = len(weakest.before) == 1 and weakest.before[0].end == variable
        if confidence and variable not in self._fixed and not turns_back:
            product = max(weakest.confidence * confidence, LEAST_CONFIDENCE)
            self._push(
                variable, backward, _Chain(product, weakest.origin, variable, statements, parts)
            )


def _start(variable: Variable, facts: Sequence[Fact]) -> _Chain:
    statements = [statement for fact in facts for statement in fact.statements]
    return _Chain(min(fact.confidence for fact in facts), variable, variable, statements)


def _statements(chains: Iterable[_Chain]) -> Iterator[Statement]:
    pending, seen = list(chains), set()
    while pending:
        if id(chain := pending.pop()) not in seen:
            seen.add(id(chain))
            yield from chain.statements
            pending += chain.before
