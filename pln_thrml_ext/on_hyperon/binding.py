"""Turns the public names into MeTTa rules that call Python.

Grounded tokens reach only the file that imports them, while rules reach every file. So each name
is a rule, `(= (thrml-mp $1 $2) (run (thrml-mp $1 $2)))`, over one grounded operation.
"""

from collections.abc import Iterator
from pathlib import Path

from hyperon import Atom, G, GroundedAtom, MeTTa, OperationAtom

from pln_thrml.knowledge.terms import Term
from pln_thrml_ext.on_hyperon import interrupts
from pln_thrml_ext.on_hyperon.atoms import Codec
from pln_thrml_ext.on_hyperon.interpreter import Hyperon
from pln_thrml_ext.on_hyperon.space import ours_behind
from pln_thrml_ext.operations.session import Session
from pln_thrml_ext.operations.table import OPERATIONS, error, perform


def definer(metta: MeTTa) -> Atom:
    """The operation `(thrml-define! SPACE NAME)`, with which our modules define each name."""
    codec, session = Codec(metta.tokenizer()), _session_of(metta)

    def run(call: Atom, *context: GroundedAtom) -> list[Atom]:
        def work() -> list[Atom]:
            term = codec.to_term(call)
            assert isinstance(term, tuple)
            results = perform(session, term, lambda: Hyperon(codec, *context))
            return list(map(codec.to_atom, results))

        try:
            return interrupts.cancellable(work)
        except KeyboardInterrupt:
            return [codec.to_atom(error(call, "interrupted"))]

    runner = OperationAtom("thrml-run", run, ["Atom", "Atom"], unwrap=False)

    def rules(name: str) -> Iterator[Term]:
        operation = OPERATIONS[name]
        for count in range(operation.most_arguments + 1):
            call = (name, *[f"${index}" for index in range(count)])
            if not operation.needs_caller:
                yield "=", call, (runner, call)
                continue
            # Minimal MeTTa, whose results hyperon passes on for half the usual cost.
            found = "chain", ("eval", (runner, call, "$space")), "$result", ("return", "$result")
            yield "=", call, ("function", ("chain", ("context-space",), "$space", found))
            yield ":", name, operation.signature(count)

    def define(space: GroundedAtom, name: Atom) -> list[Atom]:
        for rule in rules(str(name)):
            space.get_object().add_atom(codec.to_atom(rule))
        return [codec.to_atom(())]

    interrupts.install()
    operation: Atom = OperationAtom("thrml-define!", define, unwrap=False)
    return operation


def _session_of(metta: MeTTa) -> Session:
    """Our own runner brings one, so that the prompt can read it."""
    ours = ours_behind(G(metta.space()))
    return (ours and ours.session) or Session(Path(metta.working_dir() or ""))
