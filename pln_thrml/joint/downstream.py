"""The stated facts that rules may conclude from some propositions, found without grounding.

This follows patterns forward. A variable that another premise would bind is left open, which is
cheap and errs on the safe side. Only where that would name many facts is the premise looked up.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from pln_thrml.joint.links import ends_of
from pln_thrml.joint.outline import Outline
from pln_thrml.joint.scope import Scope
from pln_thrml.joint.symmetry import is_one_to_one
from pln_thrml.knowledge.connectives import atoms_of, conjuncts_of, is_about_subject, spelled_out
from pln_thrml.knowledge.terms import Term, depth, is_form, is_ground
from pln_thrml.knowledge.unification import Bindings, renamed, substitute, unify

FEW_FACTS = 16
"""So many are quicker to check one by one than to narrow down."""
_MOST_LOOKED_UP = 256
_DEEPEST = 6


class Downstream:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._knowledge = scope, scope.knowledge
        self._outline = Outline.of(scope.knowledge)
        self._followed: set[Term] = set()
        self._stated = cache(self._knowledge.terms.candidates)
        self._is_done = False
        """All the facts that any rule may conclude have been given."""

    def facts_after(self, terms: Iterable[Term]) -> list[Term]:
        """Those that an earlier call gave may be left out."""
        if self._is_done:
            return []
        everything = [self._stated(pattern) for pattern in self._outline.concluded_patterns]
        # A guard may be an error, which must not stop a question that has no need of it.
        if sum(map(len, everything)) <= (0 if self._outline.has_guards else FEW_FACTS):
            self._is_done = True
            return [fact for facts in everything for fact in facts]
        pending = list(map(_widened, terms if self._followed else [*terms, *self._entries()]))
        found: list[Term] = []
        lookups = _MOST_LOOKED_UP
        while pending:
            if (pattern := pending.pop()) not in self._followed:
                self._followed.add(pattern)
                found += self._facts(pattern)
                may_look_up = lookups > 0 and self._leads_to_many(pattern)
                conclusions = list(self._conclusions(pattern, may_look_up))
                lookups -= may_look_up * len(conclusions)
                pending += conclusions
        return found

    def _entries(self) -> Iterator[Term]:
        """The premises that ground links, or symmetric instances, may lead to from anywhere."""
        for (rule, _), premise in self._outline.premises.terms.items():
            if self._knowledge.has_base_rates and is_one_to_one(rule):
                yield premise
            elif not is_about_subject(premise):
                yield from self._outline.named.candidates(premise)

    def _facts(self, pattern: Term) -> list[Term]:
        is_concluded = not is_about_subject(pattern) and self._outline.is_concluded(pattern)
        return self._stated(pattern) if is_concluded else []

    def _leads_to_many(self, start: Term) -> bool:
        patterns, count = [start], 0
        for pattern in patterns:
            count += len(self._facts(pattern))
            if count > FEW_FACTS or len(patterns) > _MOST_LOOKED_UP:
                return True
            patterns += [new for new in self._conclusions(pattern, False) if new not in patterns]
        return False

    def _conclusions(self, pattern: Term, may_look_up: bool) -> Iterator[Term]:
        is_derived = self._knowledge.concluding.has_candidates
        for rule, premise in self._outline.premises.candidates(pattern):
            bindings: Bindings = {}
            if not unify(premise, pattern, bindings):
                continue
            antecedent, consequent = map(spelled_out, ends_of(rule))
            stated = [
                part
                for part in conjuncts_of(antecedent)
                if may_look_up and part != premise and atoms_of(part) == [part]
                if not is_derived(part)
            ]
            joined, consequent = substitute((("And", *stated), consequent), bindings)
            is_open = stated and not is_ground(joined) and not is_ground(consequent)
            for answer in self._scope.binder.matches(joined, rule.term) if is_open else [joined]:
                unify(joined, renamed(answer, "answer") if is_open else answer, bound := Bindings())
                yield from map(_widened, atoms_of(substitute(consequent, bound)))


def _widened(term: Term) -> Term:
    """One concept of a copy may lead to any other, and a value of a `OneOf` bears on the rest.

    Deep parts are left open too, so that a rule that builds ever larger terms comes to an end.
    """
    if is_about_subject(term) or is_form(term, "Is", 2):
        term = (*term[:2], "$any")
    if isinstance(term, tuple) and depth(term) > _DEEPEST:
        term = tuple([f"$deep{n}" if depth(part) else part for n, part in enumerate(term)])
    return renamed(term)
