"""The values that `OneOf` statements declare, for one name or for a family of names."""

from functools import cache
from typing import Self

from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.terms import Expression, Term, brief, is_ground, show
from pln_thrml.knowledge.unification import renamed, unify


class OneOfs:
    def __init__(self, knowledge: Knowledge) -> None:
        self._declarations = knowledge.one_ofs
        self._families = [name for name in knowledge.one_ofs if not is_ground(name)]
        self.values = cache(self._values)

    @classmethod
    def of(cls, knowledge: Knowledge) -> Self:
        return knowledge.views.kept(cls, lambda: cls(knowledge))

    def _values(self, name: Term) -> Expression:
        """Those of the `OneOf` of that name, or of a family that has it. Else none."""
        families = [other for other in self._families if unify(renamed(other, 0), name, {})]
        declared = [found for key in [name, *families] for found in self._declarations.get(key, ())]
        values: Expression = min([found.expression[2] for found in declared], key=show, default=())
        if any(set(found.expression[2]) != set(values) for found in declared):
            raise declared[-1].error(f"{brief(name)} has two OneOfs that differ; keep one")
        return values
