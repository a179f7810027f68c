"""The space from which an operation was called, and the knowledge that its arguments name."""

from collections.abc import Sequence
from functools import cached_property

from hyperon import Atom, GroundedAtom, Interpreter, SpaceRef

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.evidence import Belief, pool
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import Statement, is_inferred, parse, parse_all
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Opaque, Term, brief, is_form
from pln_thrml_ext import interrupts, native
from pln_thrml_ext.session import Session
from pln_thrml_ext.space import store_behind


class FailedError(Exception):
    """An argument evaluated to an `Error`, which is passed on as it is."""


class Caller:
    def __init__(self, session: Session, space: GroundedAtom) -> None:
        self.session, self._space = session, space

    def evaluate(self, term: Term) -> list[Term]:
        """What hyperon makes of a term, in the caller's space."""
        codec = self.session.codec
        call = codec.to_atom(("metta", term, "%Undefined%", self._space))
        interpreter = Interpreter(self._space.get_object(), call)
        while interpreter.has_next():
            interrupts.cancellable(interpreter.next)
        results = [codec.to_term(Atom(handle)) for handle in interpreter.get_result()]
        for result in results:
            if is_form(result, "Error", 2):
                raise FailedError(result)
        return [result for result in results if result != "Empty"]

    def store(self, space: GroundedAtom, patterns: Sequence[Term] = native.STATEMENTS) -> Store:
        """The store behind a space, or a copy of what matches in a native one."""
        return store_behind(space) or Store(native.read(space, patterns, self.session.codec))

    def resolve(self, *arguments: Term) -> GroundedAtom | list[Term]:
        """KB arguments, which arrive unevaluated, as one space or as sentences."""
        found = [self._resolve(argument) for argument in arguments]
        if len(found) == 1:
            return found[0]
        return [sentence for part in found for sentence in self.sentences(part)]

    def sentences(self, resolved: GroundedAtom | list[Term]) -> list[Term]:
        if isinstance(resolved, list):
            return resolved
        return [statement.atom() for statement in self.store(resolved).knowledge]

    def knowledge(self, resolved: GroundedAtom | list[Term]) -> Knowledge:
        if isinstance(resolved, list):
            return Knowledge(parse_all(resolved), self.base_rate)
        return self.store(resolved).knowledge

    def base_rate(self, term: Term) -> Belief | None:
        """What the caller's `(= (STV …) …)` rules say, be they numbers or programs."""
        if not self._definitions.faults:
            return self._definitions.knowledge.base_rate(term)
        call = "STV", term
        found: list[Statement] = []
        for value in self.evaluate(call):
            found += parse(("=", call, value)) if value != call else []
        return pool(found) if found else None

    @cached_property
    def _definitions(self) -> Store:
        return self.store(self._space, native.DEFINITIONS)

    def _resolve(self, argument: Term, evaluated: bool = False) -> GroundedAtom | list[Term]:
        if space := as_space(argument):
            return space
        if type(argument) is tuple and _are_sentences(argument, strict=evaluated):
            return list(argument)
        if is_form(argument, "append", 2):
            return self.resolve(*argument[1:])
        if not evaluated:
            # Hyperon takes about a millisecond a sentence to evaluate a list to itself.
            atoms = self._definitions.atoms
            bodies = [atoms.terms[key] for key in atoms.candidates(("=", ("kb",), "$body"))]
            if argument == ("kb",) and len(bodies) == 1 and bodies[0][1] == argument:
                return self._resolve(bodies[0][2])
            if len(results := self.evaluate(argument)) == 1:
                return self._resolve(results[0], evaluated=True)
        raise PLNError(
            f"KB is {brief(argument)}; give one space, such as &self or"
            ' (thrml-load "file.metta"), or one tuple of sentences'
        )


def as_space(term: Term) -> GroundedAtom | None:
    atom = term.value if isinstance(term, Opaque) else None
    is_space = isinstance(atom, GroundedAtom) and str(atom.get_grounded_type()) == "SpaceType"
    return atom if is_space and isinstance(atom.get_object(), SpaceRef) else None  # type: ignore[union-attr]


def _are_sentences(atoms: Sequence[Term], strict: bool) -> bool:
    """Faulty sentences get a second chance unless `strict`, as their numbers may be calls."""
    try:
        return bool(parse_all(atoms)) or all(map(is_inferred, atoms))
    except PLNError:
        if strict:
            raise
        return False
