"""Turns the public names into MeTTa rules that call Python.

Grounded tokens reach only the file that imports them, while rules reach every file. So each name
is a rule, `(= (thrml-mp $1 $2) (run (thrml-mp $1 $2)))`, over one grounded operation.
"""

from hyperon import Atom, GroundedAtom, MeTTa, OperationAtom

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.terms import Term, quote
from pln_thrml_ext import interrupts, rule_operations
from pln_thrml_ext.session import Session

OPERATIONS = rule_operations.OPERATIONS
_MOST_ARGUMENTS = 12  # a rule for each count up to this, so that a wrong count gets a message


def definer(metta: MeTTa) -> Atom:
    """The operation `(thrml-define! SPACE NAME)`, with which our modules define each name."""
    session = Session(metta)
    codec = session.codec

    def run(call: Atom) -> list[Atom]:
        def work() -> list[Term]:
            name, *arguments = codec.to_term(call)
            return OPERATIONS[name](session, *arguments)

        try:
            results = interrupts.cancellable(work)
        except PLNError as error:
            results = [("Error", call, quote(str(error)))]
        except KeyboardInterrupt:
            results = [("Error", call, quote("interrupted"))]
        return [codec.to_atom(result) for result in results]

    runner = OperationAtom("thrml-run", run, ["Atom", "Atom"], unwrap=False)

    def define(space: GroundedAtom, name: Atom) -> list[Atom]:
        for count in range(_MOST_ARGUMENTS + 1):
            call = (name, *[f"${index}" for index in range(count)])
            space.get_object().add_atom(codec.to_atom(("=", call, (runner, call))))
        return [codec.to_atom(())]

    interrupts.install()
    operation: Atom = OperationAtom("thrml-define!", define, unwrap=False)
    return operation
