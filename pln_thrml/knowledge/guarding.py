"""Guards as the knowledge has them: which are its own relations, and where a faulty one stands."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Self

from pln_thrml.errors import PLNError
from pln_thrml.knowledge import guards
from pln_thrml.knowledge.arithmetic import is_number
from pln_thrml.knowledge.grounding import WHATEVER
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import is_connective
from pln_thrml.knowledge.terms import (
    Expression,
    Term,
    brief,
    is_form,
    is_ground,
    subterms,
)
from pln_thrml.knowledge.unification import renamed, unify


class Guards:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._is_relation = cache(self._has_statements)

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.views.kept(cls, lambda: cls(knowledge))

    def decides(self, term: Term) -> bool:
        """Whether a term is worked out. `(GreaterThan whale mouse)` may be stated instead."""
        if not guards.is_guard(term) or (is_connective(term) and not is_ground(term)):
            return False  # the parts of such a formula may bind each other, so each goes alone
        return not any(map(self._is_looked_up, guards.guards_in(term)))

    def holds(self, guard: Expression) -> bool:
        """For a guard without variables.

        Raises:
            PLNError: It cannot be worked out. The message names the file and the line.
        """
        with self._located(guard):
            verdict = guards.holds(guard)
            if WHATEVER in subterms(guard):
                raise PLNError(f"no premise gives a value to the {WHATEVER} in {brief(guard)}")
            return bool(verdict)

    def solutions(self, guard: Expression) -> list[Term]:
        """The instances of a guard that hold. One whose inputs are unknown may hold for any."""
        if is_ground(guard) or any(map(guards.is_unsupported, guards.guards_in(guard))):
            return [guard] if self.holds(guard) else []
        if guard[0] != "Compute" or guards.inputs(guard):
            return [guard]
        with self._located(guard):
            result = guards.computed(guard)
        return [] if result is None else [(*guard[:-1], result)]

    def check_inputs(self, pattern: Term) -> None:
        """Refuses a question whose guards would have to range over all numbers."""
        missing = guards.inputs(pattern)
        for guard in filter(self.decides, guards.guards_in(pattern)):
            if not guards.is_unsupported(guard) and (names := missing & guards.inputs(guard)):
                raise PLNError(f"nothing gives a value to the {min(names)} in {brief(guard)}")

    def _is_looked_up(self, guard: Expression) -> bool:
        if not guards.is_comparison(guard) or all(map(is_number, guard[1:])):
            return False
        knowledge = self._knowledge
        tables = knowledge.incoming, knowledge.outgoing, knowledge.base_rates
        return self._is_relation(guard[0]) or any(guard in table for table in tables)

    def _has_statements(self, relation: str) -> bool:
        knowledge, pattern = self._knowledge, (relation, "$first", "$second")
        general = [atom for _, atom in knowledge.concluding.candidates(pattern)]
        general += knowledge.general_facts(pattern)
        is_general = any(is_form(term, relation, 2) for term in general)
        return is_general or knowledge.terms.has_candidates(pattern)

    @contextmanager
    def _located(self, guard: Expression) -> Iterator[None]:
        try:
            yield
        except PLNError as error:
            parts = [renamed(part, "failed") for part in guards.guards_in(guard)]
            holders = [found for found in self._knowledge if _has_any(found.term, parts)]
            if not holders:
                raise
            first, *others = {(found.source, found.line): found for found in holders}.values()
            places = [f"{found.source}:{found.line}" for found in others[:3] if found.source]
            elsewhere = f" (the same form stands at {', '.join(places)})" if places else ""
            statement = "" if first.source else f"in {brief(first.term)}, "
            raise first.error(f"{statement}{error}{elsewhere}") from None


def _has_any(statement: Term, instances: list[Term]) -> bool:
    written = filter(guards.is_guard, subterms(statement))
    return any(unify(guard, instance, {}) for guard in written for instance in instances)
