"""Running MeTTa from tests."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from pln_thrml.knowledge.reader import read_term
from pln_thrml_ext import cli

ROOT = Path(__file__).parent.parent
SCRIPTS = Path(sys.executable).parent


def results(metta, call):
    """The results of one call, as terms."""
    return [read_term(str(atom)) for atom in metta.run(f"!{call}")[0]]


def result(metta, call):
    (only,) = results(metta, call)
    return only


def error_message(metta, call):
    head, _, message = result(metta, call)
    assert head == "Error"
    assert "Traceback" not in message
    return message[1:-1]


def about(term, tolerance=0.005):
    """A term that equals any other whose floats are within the tolerance."""
    if isinstance(term, tuple):
        return tuple(about(child, tolerance) for child in term)
    return pytest.approx(term, abs=tolerance) if isinstance(term, float) else term


def script(name, *arguments, **options):
    return subprocess.run(
        [SCRIPTS / name, *arguments], capture_output=True, text=True, timeout=120, **options
    )


def command(*arguments):
    """`pln-thrml`, in this process."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        return CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    finally:
        signal.signal(signal.SIGINT, handler)
