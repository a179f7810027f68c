"""Every operation by its name, and the one way to call it."""

from collections.abc import Callable
from typing import Any

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.store import paused_collector
from pln_thrml.knowledge.terms import Term, quote
from pln_thrml_ext.operations import chainer, distributions, joint, knowledge, rules, upstream
from pln_thrml_ext.operations.caller import Caller, FailedError
from pln_thrml_ext.operations.interpreter import Interpreter
from pln_thrml_ext.operations.session import Session

THRML = rules.OPERATIONS | distributions.OPERATIONS | knowledge.OPERATIONS | joint.OPERATIONS
LIB_PLN = upstream.OPERATIONS | chainer.OPERATIONS
OPERATIONS = THRML | LIB_PLN


def perform(
    session: Session, call: tuple[Any, ...], interpreter: Callable[[], Interpreter]
) -> list[Term]:
    """The results of a call, or the one `(Error call "message")` that says why it has none."""
    name, *arguments = call
    operation = OPERATIONS[name]
    first = Caller(session, interpreter()) if operation.needs_caller else session
    try:
        with paused_collector():
            return operation.function(first, *arguments)
    except FailedError as failure:
        return [failure.args[0]]
    except PLNError as refusal:
        return [error(call, str(refusal))]


def error(call: object, message: str) -> Term:
    return "Error", call, quote(message)
