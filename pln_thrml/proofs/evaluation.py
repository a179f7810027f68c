"""From the ground clauses that derive each goal to its proofs, premises first."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, product

from pln_thrml.knowledge.evidence import EvidenceBits
from pln_thrml.knowledge.grounding import Clause
from pln_thrml.knowledge.quantifiers import is_closed_exists
from pln_thrml.knowledge.statements import Statement
from pln_thrml.knowledge.terms import Term, is_ground
from pln_thrml.proofs import steps
from pln_thrml.proofs.arguments import Argument, Proof, Role, Trail, joined
from pln_thrml.proofs.exceptions import Specificity
from pln_thrml.proofs.weighing import weigh

_MOST_REVISITS = 4
"""How often a goal on a cycle is weighed again because its premises have changed."""
_MOST_COMBINATIONS = 64
"""Of its premises' proofs, that a clause tries in search of some that share no evidence."""


class Evaluation:
    """A goal has a list of proofs. The first is its answer, and the others rest on less."""

    def __init__(self, derivations: dict[Term, list[Clause]]) -> None:
        self.bits = EvidenceBits()
        self._derivations = derivations
        self._proofs: dict[Term, list[Proof]] = {}
        self._goal_bits: dict[Term, int] = {}
        self._specificity = Specificity()
        self._reusable = 0
        """The evidence of rules with variables, which one proof may apply to several things."""

    def proof_of(self, goal: Term) -> Proof | None:
        if goal not in self._derivations:
            return None
        order = self._premises_first(goal)
        for term in order:
            self._update(term)
        self._revisit(order)
        return next(iter(self._proofs.get(goal, ())), None)

    def _revisit(self, order: list[Term]) -> None:
        """Weigh goals again while their premises change, since on a cycle some came too early."""
        users: dict[Term, set[int]] = {term: set() for term in order}
        for position, term in enumerate(order):
            for premise in self._premises(term):
                users[premise].add(position)
        queued = {user for at, term in enumerate(order) for user in users[term] if user <= at}
        queue, changes = sorted((0, position) for position in queued), Counter[int]()
        while queue:
            sweep, position = heapq.heappop(queue)
            queued.remove(position)
            if self._update(order[position]):
                changes[position] += 1
                for user in users[order[position]] - queued:
                    if changes[user] < _MOST_REVISITS:
                        queued.add(user)
                        heapq.heappush(queue, (sweep + (user <= position), user))

    def _premises_first(self, goal: Term) -> list[Term]:
        """The goals that `goal` needs. Outside cycles, each comes after its premises."""
        order, stack = [], [(goal, self._premises(goal))]
        seen = {goal}
        while stack:
            for premise in stack[-1][1]:
                if premise not in seen:
                    seen.add(premise)
                    stack.append((premise, self._premises(premise)))
                    break
            else:
                order.append(stack.pop()[0])
        return order

    def _premises(self, goal: Term) -> Iterator[Term]:
        return (premise for clause in self._derivations[goal] for premise in clause.body)

    def _update(self, goal: Term) -> bool:
        """Weigh a goal's arguments afresh. Returns whether its proofs changed."""
        clauses, own_bit = self._derivations[goal], 0
        if len(clauses) > 1:  # every cycle has such a goal, where it is entered
            own_bit = 1 << self._goal_bits.setdefault(goal, len(self._goal_bits))
            clauses = self._with_disjuncts_joined(clauses)
        arguments = [found for clause in clauses if (found := self._argument(clause, own_bit))]
        self._specificity.note(goal, arguments)
        proofs = weigh(arguments, self._specificity, self._reusable)
        known = self._proofs.get(goal, [])
        if len(proofs) == len(known) and all(map(_is_same, proofs, known)):
            return False
        self._proofs[goal] = proofs
        return True

    def _with_disjuncts_joined(self, clauses: list[Clause]) -> list[Clause]:
        """An `Or` is proved from all of its parts that have a proof."""
        disjuncts = [clause for clause in clauses if clause.how is steps.disjunction]
        if not disjuncts:
            return clauses
        others = [clause for clause in clauses if clause.how is not steps.disjunction]
        parts = {clause.body[0]: None for clause in disjuncts if self._proofs.get(clause.body[0])}
        if not parts:
            return others
        whole = disjuncts[0]._replace(body=tuple(parts))
        if is_closed_exists(whole.head) and not self._argument(whole, own_bit=0):
            # The witnesses share evidence, so the truest stands for them all.
            truest = max(parts, key=lambda part: self._proofs[part][0].value[:2])
            whole = whole._replace(body=(truest,), how=steps.lower_bound)
        return [whole, *others]

    def _argument(self, clause: Clause, own_bit: int) -> Argument | None:
        """From the first proofs of the premises that share nothing, nor rest on the goal."""
        choices = [self._proofs.get(premise, ()) for premise in clause.body]
        for proofs in islice(product(*choices), _MOST_COMBINATIONS):
            trail = joined([proof.trail for proof in proofs])
            if trail.goals & own_bit or self._share_evidence(proofs):
                continue
            argument: Argument = clause.how(clause, *[proof.value for proof in proofs])
            if not argument.value.confidence:
                return None
            is_observed = argument.role is Role.STATED
            if argument.symptom or clause.how is steps.negation:
                is_observed = proofs[-1].trail.is_observed
            trail = Trail(
                trail.evidence | self._evidence_of(argument.cited),
                trail.goals | own_bit,
                trail.is_reversed or argument.role is Role.REVERSED,
                is_observed,
            )
            return argument._replace(trail=trail)
        return None

    def _share_evidence(self, proofs: Sequence[Proof]) -> bool:
        evidence = 0
        for proof in proofs:
            if evidence & proof.trail.evidence & ~self._reusable:
                return True
            evidence |= proof.trail.evidence
        return False

    def _evidence_of(self, statements: Sequence[Statement]) -> int:
        if not statements:
            return 0
        evidence = self.bits.of(statements)
        if not is_ground(statements[0].term):
            self._reusable |= evidence
        return evidence


def _is_same(a: Proof, b: Proof) -> bool:
    return a.trail == b.trail and a.value[:2] == b.value[:2]
