"""What binding.pl calls. It makes one `Binding`, as a process holds one PeTTa."""

from pathlib import Path

from pln_thrml.knowledge.terms import is_form
from pln_thrml_ext.on_petta.interpreter import PeTTa, Prolog
from pln_thrml_ext.on_petta.wire import Wire, to_term, to_wire
from pln_thrml_ext.operations.operation import MOST_ARGUMENTS
from pln_thrml_ext.operations.session import Session
from pln_thrml_ext.operations.table import LIB_PLN, THRML, perform

_LIBRARIES = {
    "lib_thrml": THRML,
    # PeTTa has a `test` of its own.
    "lib_thrml_pln": {name: found for name, found in LIB_PLN.items() if name != "test"},
}


class Binding:
    def __init__(self, prolog: Prolog) -> None:
        self._petta = PeTTa(prolog)
        self._session = Session(Path())

    def signatures(self, library: str) -> list[tuple[str, Wire]]:
        """Each name with its type. In PeTTa one type serves every shorter call too."""
        operations = _LIBRARIES[library].items()
        return [(name, to_wire(found.signature(MOST_ARGUMENTS))) for name, found in operations]

    def perform(self, wired_call: Wire, folder: str) -> Wire:
        """The results of a call. PeTTa passes an `Error` like any argument, so we hand it on."""
        call = tuple(map(to_term, wired_call))
        self._session.folder = Path(folder)
        errors = [argument for argument in call if is_form(argument, "Error", 2)]
        return to_wire(tuple(errors[:1] or perform(self._session, call, lambda: self._petta)))

    def rename(self, old: str, new: str) -> None:
        self._petta.rename(old, new)


def through_janus() -> Binding:
    import janus_swi

    return Binding(lambda name, *arguments: janus_swi.apply_once("pln_thrml", name, *arguments))
