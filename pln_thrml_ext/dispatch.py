"""Turns the public names into MeTTa rules that call Python.

Grounded tokens reach only the file that imports them, while rules reach every file. So each name
is a rule, `(= (thrml-mp $1 $2) (run (thrml-mp $1 $2)))`, over one grounded operation.
"""

from collections.abc import Iterator

from hyperon import Atom, GroundedAtom, MeTTa, OperationAtom

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import Term, quote
from pln_thrml_ext import (
    dtv_operation,
    interrupts,
    joint_operations,
    knowledge_operations,
    lib_pln_operations,
    rule_operations,
)
from pln_thrml_ext.caller import Caller, FailedError
from pln_thrml_ext.session import Session

OPERATIONS = (
    rule_operations.OPERATIONS
    | dtv_operation.OPERATIONS
    | knowledge_operations.OPERATIONS
    | joint_operations.OPERATIONS
    | lib_pln_operations.OPERATIONS
)


def definer(metta: MeTTa) -> Atom:
    """The operation `(thrml-define! SPACE NAME)`, with which our modules define each name."""
    session = Session(metta)
    codec = session.codec

    def run(call: Atom, *space: GroundedAtom) -> list[Atom]:
        def work() -> list[Atom]:
            name, *arguments = codec.to_term(call)
            first = Caller(session, *space) if space else session
            with paused_collector():
                return list(map(codec.to_atom, OPERATIONS[name].function(first, *arguments)))

        try:
            return interrupts.cancellable(work)
        except FailedError as failure:
            error = failure.args[0]
        except PLNError as refusal:
            error = "Error", call, quote(str(refusal))
        except KeyboardInterrupt:
            error = "Error", call, quote("interrupted")
        return [codec.to_atom(error)]

    runner = OperationAtom("thrml-run", run, ["Atom", "Atom"], unwrap=False)

    def rules(name: str) -> Iterator[Term]:
        _, needs_caller, unevaluated, most_arguments = OPERATIONS[name]
        for count in range(most_arguments + 1):
            call = (name, *[f"${index}" for index in range(count)])
            if not needs_caller:
                yield "=", call, (runner, call)
                continue
            # Minimal MeTTa, whose results hyperon passes on for half the usual cost.
            found = "chain", ("eval", (runner, call, "$space")), "$result", ("return", "$result")
            yield "=", call, ("function", ("chain", ("context-space",), "$space", found))
            types = ["Atom" if i < unevaluated else "%Undefined%" for i in range(count)]
            yield ":", name, ("->", *types, "Atom")

    def define(space: GroundedAtom, name: Atom) -> list[Atom]:
        for rule in rules(str(name)):
            space.get_object().add_atom(codec.to_atom(rule))
        return [codec.to_atom(())]

    interrupts.install()
    operation: Atom = OperationAtom("thrml-define!", define, unwrap=False)
    return operation
