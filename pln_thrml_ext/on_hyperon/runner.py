"""A MeTTa interpreter whose `&self` is our store, so that a program may have any size."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

from hyperon import (
    Atom,
    Environment,
    ExpressionAtom,
    G,
    MeTTa,
    OperationAtom,
    RunnerState,
    atom_is_error,
)

from pln_thrml.errors import PLNError, SourceError
from pln_thrml.knowledge.files import Entry, read_entries, read_text
from pln_thrml.knowledge.reader import unquote
from pln_thrml.knowledge.store import Store, paused_collector
from pln_thrml.knowledge.terms import Term, brief, is_form, is_string, leaves, show
from pln_thrml_ext.on_hyperon import interrupts
from pln_thrml_ext.on_hyperon.atoms import Codec
from pln_thrml_ext.on_hyperon.interpreter import space_atom
from pln_thrml_ext.on_hyperon.native import NativeSpace
from pln_thrml_ext.on_hyperon.space import StoreSpace
from pln_thrml_ext.operations.session import Session


class Runner:
    def __init__(self, folder: Path, cancellable: bool = False) -> None:
        """A `cancellable` runner steps through each call, which is slower, to hear Ctrl-C."""
        self.store, self.session = Store(), Session(folder)
        self._folder, self._cancellable = folder, cancellable
        self._imported: set[Path] = set()
        self._bound: set[Term] = set()
        # Hyperon asks the space while it starts, before there is a tokenizer to read with.
        first_codec = Codec(MeTTa(env_builder=Environment.test_env()).tokenizer())
        space = StoreSpace(self.store, first_codec, self.session)
        environment = Environment.custom_env(str(folder))  # type: ignore[arg-type]
        self.metta = MeTTa(space=space.share(), env_builder=environment)
        self._codec = space.codec = Codec(self.metta.tokenizer())
        new_space = OperationAtom("new-space", self._new_space, ["SpaceType"], unwrap=False)
        self.metta.register_atom("new-space", new_space)
        interrupts.install()

    def run_file(self, path: Path) -> Iterator[list[Atom]]:
        self._imported.add(path.resolve())
        return self.run(read_text(path), path, path.parent)

    def run(self, text: str, source: object, folder: Path | None = None) -> Iterator[list[Atom]]:
        """The results of each call.

        Raises:
            SourceError: The text is malformed, or a call gave an `Error`.
        """
        with paused_collector():
            entries = list(read_entries(text, source))
        for entry in entries:
            if entry.is_call:
                yield self.call(entry, source, folder)
            else:
                self.add(entry, source)

    def add(self, entry: Entry, source: object) -> None:
        term = entry.term
        if self._bound and not self._bound.isdisjoint(leaves(term)):
            term = self.to_term(self.metta.parse_single(show(term)))
        self.store.add(term, source, entry.line)

    def to_term(self, atom: Atom) -> Term:
        return self._codec.to_term(atom)

    def call(self, entry: Entry, source: object, folder: Path | None = None) -> list[Atom]:
        """The results of a call, whose imports start from `folder`."""
        line, call, _ = entry
        if is_form(call, "import!", 2) and (path := _local_file(call[2], folder or self._folder)):
            self._import(call[1], path)
            self._note_binding(call[1])
            return [self._codec.to_atom(())]
        try:
            results = self._evaluate(call)
        except RuntimeError as error:
            raise SourceError(source, line, str(error)) from None
        for result in filter(atom_is_error, results):
            _, failed, *reason = map(self.to_term, cast(ExpressionAtom, result).get_children())
            cause = " ".join(unquote(part) if is_string(part) else show(part) for part in reason)
            raise SourceError(source, line, f"{cause}\n  in {brief(failed)}")
        match call:
            case ("import!", "&self", module):
                self._adopt_statements(module)
                self._note_binding("&self")
            case ("import!" | "bind!", name, _):
                self._note_binding(name)
        return results

    def _note_binding(self, name: Term) -> None:
        """An import may bring new tokens too, even into `&self`."""
        self._bound |= {name} - {"&self"}
        self._codec.forget_tokens()

    def _evaluate(self, call: Term) -> list[Atom]:
        if not self._cancellable:
            results: list[Atom] = self.metta.run(f"! {show(call)}", flat=True)
            return results
        state = RunnerState(self.metta, f"! {show(call)}")
        while not state.is_complete():
            state.run_step()
        return list(state.current_results(flat=True))

    def _import(self, target: Term, path: Path) -> None:
        """Hyperon would give the file a native space, so run it here instead."""
        if target != "&self":
            inner = Runner(path.parent, self._cancellable)
            list(inner.run_file(path))
            self.metta.register_atom(show(target), G(inner.metta.space()))
        elif path.resolve() not in self._imported:
            list(self.run_file(path))

    def _adopt_statements(self, module: Term) -> None:
        """An installed module keeps its native space; what it states is part of `&self`."""
        if show(module).partition(":")[0] == "pln_thrml_ext":
            return
        for result in self._evaluate(("mod-space!", module)):
            if space := space_atom(self._codec.to_term(result)):
                try:
                    self.store.adopt(NativeSpace(space.get_object(), self._codec).read())
                except PLNError as error:
                    raise PLNError(f"{show(module)}: {error}") from None

    def _new_space(self) -> list[Atom]:
        return [G(StoreSpace(Store(), self._codec).share())]


def _local_file(module: Term, folder: Path) -> Path | None:
    name = unquote(module) if is_string(module) else show(module)
    path = folder.joinpath(*name.removesuffix(".metta").split(":"))
    candidates = [path.with_name(f"{path.name}.metta"), path / "module.metta"]
    return next((candidate for candidate in candidates if candidate.is_file()), None)
