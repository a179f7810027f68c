"""From the clauses that derive each goal to its most confident proofs."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from pln_thrml.knowledge.evidence import EvidenceBits, pool
from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term, is_ground
from pln_thrml.proofs import formulas
from pln_thrml.proofs.derived import Derived
from pln_thrml.proofs.goals import any_of

# A goal keeps several proofs, since the most confident may share evidence with a sibling's, or
# have a low strength that lowers the confidence of what follows.
_KEPT = 3
_MOST_IMPROVEMENTS = 4
_MOST_PREMISES_VARIED = 3


class Proof(NamedTuple):
    value: Derived
    evidence: int


class Ranking:
    """Improves each goal's proofs from those of its premises, until little changes."""

    def __init__(self, derivations: dict[Term, list[Clause]], goal: Term) -> None:
        self.bits = EvidenceBits()
        self._reusable = 0
        """The rules with variables, which one proof may apply to several things."""
        self._number = {term: number for number, term in enumerate(derivations)}
        self._proofs: list[list[Proof]] = [[] for _ in derivations]
        self._clauses: dict[int, list[tuple[Clause, list[int]]]] = {}
        self._users: dict[int, set[int]] = {}
        self._gather(derivations, goal)
        self._improve()
        self.best = next(iter(self._proofs[self._number[goal]]), None)

    def _gather(self, derivations: dict[Term, list[Clause]], goal: Term) -> None:
        clauses_of, pending = list(derivations.values()), [self._number[goal]]
        while pending:
            if (number := pending.pop()) in self._clauses:
                continue
            self._clauses[number] = []
            for clause in _with_disjuncts_joined(clauses_of[number]):
                premises = [self._number[premise] for premise in clause.body]
                self._clauses[number].append((clause, premises))
                pending += premises
                for premise in premises:
                    self._users.setdefault(premise, set()).add(number)

    def _improve(self) -> None:
        queue = [(0, number) for number in sorted(self._clauses)]
        queued, improvements = set(self._clauses), Counter[int]()
        while queue:
            sweep, number = heapq.heappop(queue)
            queued.remove(number)
            known = self._proofs[number]
            proofs = _best([*known, *self._candidates(number)])
            if [*map(_rank, proofs)] == [*map(_rank, known)]:
                continue
            self._proofs[number] = proofs
            improvements[number] += 1
            for user in self._users.get(number, set()) - queued:
                if improvements[user] < _MOST_IMPROVEMENTS:
                    queued.add(user)
                    heapq.heappush(queue, (sweep + (user <= number), user))

    def _candidates(self, number: int) -> Iterator[Proof]:
        for clause, premises in self._clauses[number]:
            if not premises:
                yield from self._stated(clause.how)
                continue
            kept = _KEPT + 1 if len(premises) <= _MOST_PREMISES_VARIED else 1
            for proofs in product(*[self._proofs[premise][:kept] for premise in premises]):
                evidence = 0
                for proof in proofs:
                    if evidence & proof.evidence & ~self._reusable:
                        break
                    evidence |= proof.evidence
                else:
                    yield Proof(clause.how(*[proof.value for proof in proofs]), evidence)

    def _stated(self, statements: Sequence[Statement]) -> Iterator[Proof]:
        alone = [[statement] for statement in statements] if len(statements) > 1 else []
        for belief in map(pool, [statements, *alone]):
            evidence = self.bits.of(belief.statements)
            if not is_ground(statements[0].term):
                self._reusable |= evidence
            yield Proof(Derived(belief.strength, belief.confidence), evidence)


def _with_disjuncts_joined(clauses: list[Clause]) -> list[Clause]:
    """An `Or` is proved from all of its parts that can be proved."""
    parts = [clause.body[0] for clause in clauses if clause.how is any_of]
    if not parts:
        return clauses
    joined = Clause(clauses[0].head, tuple(dict.fromkeys(parts)), any_of)
    return [joined, *[clause for clause in clauses if clause.how is not any_of]]


def _rank(proof: Proof) -> tuple[float, int]:
    return -round(proof.value.confidence, 12) or -proof.value.confidence, proof.evidence


def _best(candidates: list[Proof]) -> list[Proof]:
    """The most confident proofs that need no more than others do, and their best revision."""
    proofs: list[Proof] = []
    for proof in sorted(candidates, key=_rank):
        if proof.value.confidence and all(other.evidence & ~proof.evidence for other in proofs):
            proofs.append(proof)
    revised = [_revised(first, proofs) for first in proofs[:_KEPT]] if len(proofs) > 1 else []
    best = min(revised, key=_rank, default=None)
    if best is None or _rank(best) >= _rank(proofs[0]):
        return proofs[: _KEPT + 1]
    return [best, *proofs[:_KEPT]]


def _revised(first: Proof, proofs: list[Proof]) -> Proof:
    parts, evidence = [first.value], first.evidence
    for proof in proofs:
        if not evidence & proof.evidence:
            parts.append(proof.value)
            evidence |= proof.evidence
    return Proof(formulas.revision(*parts), evidence) if len(parts) > 1 else first
