"""The program that called an operation, and the knowledge that its arguments name."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.named import Name
from pln_thrml.knowledge.statements import Statement, is_inferred, parse, parse_all
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term, brief, is_form
from pln_thrml_ext.operations.interpreter import Interpreter, Space
from pln_thrml_ext.operations.session import Session


class FailedError(Exception):
    """An argument evaluated to an `Error`, which is passed on as it is."""


class Selection(NamedTuple):
    """A space, or one of the named knowledge bases in it."""

    space: Space
    name: Name = None


Resolved: TypeAlias = Selection | list[Term]


class Caller:
    def __init__(self, session: Session, interpreter: Interpreter) -> None:
        self.session, self.interpreter = session, interpreter

    def evaluate(self, term: Term) -> list[Term]:
        """What the interpreter makes of a term, in the caller's space."""
        results = self.interpreter.evaluate(term)
        for result in results:
            if is_form(result, "Error", 2):
                raise FailedError(result)
        return results

    def resolve(self, *arguments: Term) -> Resolved:
        """KB arguments, which arrive unevaluated, as one selection or as sentences."""
        found = [self._resolve(argument) for argument in arguments]
        if len(found) == 1:
            return found[0]
        return [sentence for part in found for sentence in self.sentences(part)]

    def select(self, argument: Term) -> Selection:
        """A KB argument that has to be a space, or a part of one."""
        resolved = self._resolve(argument)
        if isinstance(resolved, list):
            raise PLNError(
                "KB is a tuple, which cannot hold new atoms or names; give a space such as &self"
            )
        return resolved

    def sentences(self, resolved: Resolved) -> list[Term]:
        if isinstance(resolved, list):
            return resolved
        return [statement.atom() for statement in self.knowledge(resolved)]

    def knowledge(self, resolved: Resolved) -> Knowledge:
        if isinstance(resolved, list):
            return Knowledge(parse_all(resolved), self.base_rate)
        return resolved.space.read().knowledge(resolved.name)

    def base_rate(self, term: Term) -> Belief | None:
        """What the caller's `(= (STV …) …)` rules say, be they numbers or programs."""
        if not self._definitions.faults:
            return self._definitions.statements.shared.base_rate(term)
        call = "STV", term
        found: list[Statement] = []
        for value in self.evaluate(call):
            found += parse(("=", call, value)) if value != call else []
        return pool(found) if found else None

    @cached_property
    def _definitions(self) -> Store:
        return self.interpreter.home.read_definitions()

    def _resolve(self, argument: Term, evaluated: bool = False) -> Resolved:
        if space := self.interpreter.as_space(argument):
            return Selection(space)
        match argument:
            case ("named", kb, name):
                return Selection(self.select(kb).space, name)
            case tuple() if _are_sentences(argument, strict=evaluated):
                return list(argument)
            case ("append", first, second):
                return self.resolve(first, second)
            case ("kb",) if not evaluated and (body := self._body_of_kb()) is not None:
                return self._resolve(body)
        home = self.interpreter.home
        may_be_a_name = evaluated or not isinstance(argument, tuple)
        if may_be_a_name and home.read().has_name(argument):
            return Selection(home, argument)
        if not evaluated and len(results := self.evaluate(argument)) == 1:
            return self._resolve(results[0], evaluated=True)
        raise PLNError(
            f"KB is {brief(argument)}; give one space, such as &self or"
            ' (thrml-load "file.metta"), a name used in compileadd, or one tuple of sentences'
        )

    def _body_of_kb(self) -> Term | None:
        """Hyperon takes about a millisecond a sentence to evaluate a list to itself."""
        atoms = self._definitions.atoms
        match [atoms.terms[key] for key in atoms.candidates(("=", ("kb",), "$body"))]:
            case [("=", ("kb",), tuple() | str() as body)]:
                return body
        return None


def _are_sentences(atoms: Sequence[Term], strict: bool) -> bool:
    """Faulty sentences get a second chance unless `strict`, as their numbers may be calls."""
    try:
        return bool(parse_all(atoms)) or all(map(is_inferred, atoms))
    except PLNError:
        if strict:
            raise
        return False
