"""The rules read forwards, which is what `|-` and `PLN.Derive` run."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from pln_thrml.errors import LimitError
from pln_thrml.knowledge.statements import SIMILARITIES, is_link
from pln_thrml.knowledge.terms import Expression, Term, is_form, is_ground
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify
from pln_thrml.proofs import formulas
from pln_thrml.proofs.derived import Derived

MAX_PAIRS = 2_000_000

Claim: TypeAlias = tuple[Term, Derived]


class Sentence(NamedTuple):
    term: Term
    value: Derived
    evidence: frozenset[Term]


class Forward:
    def __init__(self, rate: Callable[[Term], formulas.Rate], background: float) -> None:
        self._rate, self._background = rate, background

    def from_one(self, term: Term, value: Derived) -> Iterator[Claim]:
        if is_form(term, "Not", 1):
            yield term[1], formulas.negation(value)
        if not (is_link(term) and is_ground(term)):
            return
        kind, a, b = term
        if kind in ("Inheritance", "Implication") and self._rate(a) and self._rate(b):
            yield (kind, b, a), formulas.inversion(self._rate(a), self._rate(b), value)
        elif kind == "Equivalence":
            for x, y in (a, b), (b, a):
                implied = formulas.implication_of_similarity(self._rate(x), self._rate(y), value)
                yield ("Implication", x, y), implied

    def from_two(self, first: Term, x: Derived, second: Term, y: Derived) -> Iterator[Claim]:
        if first == second:
            yield first, formulas.revision(x, y)
        if not is_link(second):
            return
        kind, a, b = second
        bindings: Bindings = {}
        if kind == "Implication" and unify(a, renamed(first, "premise"), bindings):
            yield substitute(b, bindings), formulas.modus_ponens(self._background, x, y)
        elif kind in SIMILARITIES and first in (a, b):
            yield b if first == a else a, formulas.symmetric_modus_ponens(x, y)
        if is_form(first, "Evaluation", 2):
            yield from self._evaluations(first, x, second, y)
        elif is_link(first) and first != second and is_ground((first, second)):
            yield from self._syllogisms(first, x, second, y)

    def _syllogisms(
        self, first: Expression, x: Derived, second: Expression, y: Derived
    ) -> Iterator[Claim]:
        (kind, a, b), (other_kind, c, d) = first, second
        rate, background = self._rate, self._background
        directed = kind == other_kind and kind in ("Inheritance", "Implication")
        if b == c and (directed or (kind, other_kind) == ("Member", "Inheritance")):
            yield (kind, a, d), formulas.deduction(background, rate(a), rate(b), rate(d), x, y)
        if b == c and kind == other_kind == "Similarity":
            rates = rate(a), rate(b), rate(d)
            yield (kind, a, d), formulas.transitive_similarity(background, *rates, x, y)
        if a == c and directed and rate(a) and rate(b):
            yield (kind, b, d), formulas.induction(background, rate(b), rate(a), rate(d), x, y)
        if b == d and directed and rate(b) and rate(c):
            yield (kind, a, c), formulas.abduction(rate(a), rate(b), rate(c), x, y)

    def _evaluations(
        self, first: Expression, x: Derived, link: Expression, y: Derived
    ) -> Iterator[Claim]:
        _, predicate, arguments = first
        kind, a, b = link
        if kind == "Implication" and a == predicate:
            rates = self._rate(arguments), self._rate(a), self._rate(b)
            value = formulas.deduction(self._background, *rates, x, y)
            if value.step:
                yield ("Evaluation", b, arguments), value
        elif kind == "Inheritance" and type(arguments) is tuple:
            for position in range(1, len(arguments)):
                if arguments[position] == b:
                    changed = (*arguments[:position], a, *arguments[position + 1 :])
                    value = formulas.modus_ponens(self._background, x, y)
                    yield ("Evaluation", predicate, changed), value

    def derive(
        self,
        tasks: list[Sentence],
        beliefs: list[Sentence],
        steps: int,
        most_tasks: int,
        most_beliefs: int,
    ) -> tuple[list[Sentence], list[Sentence]]:
        """Each step combines the most confident task with every belief that shares no evidence."""
        pairs = 0
        for _ in range(steps):
            if not tasks:
                break
            if (pairs := pairs + len(beliefs)) > MAX_PAIRS:
                raise LimitError(
                    f"this derivation passes the limit of {MAX_PAIRS:,} pairs of sentences;"
                    " lower the steps or the size of the belief queue"
                )
            task = max(tasks, key=_confidence)
            known = set(map(_identity, beliefs))
            new = [found for found in self._follow(task, beliefs) if _identity(found) not in known]
            tasks = _most_confident([t for t in tasks if t is not task] + new, most_tasks)
            beliefs = _most_confident(beliefs + new, most_beliefs)
        return tasks, beliefs

    def _follow(self, task: Sentence, beliefs: list[Sentence]) -> Iterator[Sentence]:
        for claim in self.from_one(task.term, task.value):
            yield Sentence(*claim, task.evidence)
        for belief in beliefs:
            if task.evidence.isdisjoint(belief.evidence):
                for x, y in (task, belief), (belief, task):
                    for claim in self.from_two(x.term, x.value, y.term, y.value):
                        yield Sentence(*claim, x.evidence | y.evidence)


def _confidence(sentence: Sentence) -> float:
    return sentence.value.confidence


def _identity(sentence: Sentence) -> Term:
    return sentence.term, round(_confidence(sentence), 12), sentence.evidence


def _most_confident(sentences: Iterable[Sentence], count: int) -> list[Sentence]:
    """Up to `count` distinct sentences, in their order."""
    distinct = list({_identity(sentence): sentence for sentence in sentences}.values())
    kept = set(map(id, sorted(distinct, key=_confidence, reverse=True)[:count]))
    return [sentence for sentence in distinct if id(sentence) in kept]
