"""Ctrl-C ends a program with a non-zero status, wherever it lands."""

import signal
import subprocess
import sys
import time

import pytest
from programs import SCRIPTS

SLOW = "(thrml-mp (stv 0.5 1) (stv 0.5 1))"
START = f"""
!(import! &self pln_thrml_ext)
!{SLOW}
!(thrml-set! tolerance 0.00001)
(= (forever) (forever))
!(println! started)
"""
EMBEDDED = "import hyperon, sys; hyperon.MeTTa().run(open(sys.argv[1]).read())"


@pytest.fixture(autouse=True)
def _heed_ctrl_c():
    """A test run in the background ignores SIGINT, and its children would inherit that."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize(
    ("command", "rest"),
    [
        ([SCRIPTS / "metta-py"], f"!{SLOW}" * 500),
        ([SCRIPTS / "metta-py"], "!(forever)"),
        ([sys.executable, "-c", EMBEDDED], f"!{SLOW}" * 500),
        ([sys.executable, "-c", EMBEDDED], "!(thrml-negation (stv 1 1))" * 200_000),
    ],
    ids=["sampling", "native loop", "embedded sampling", "embedded between calls"],
)
def test_ctrl_c(tmp_path, command, rest):
    path = tmp_path / "slow.metta"
    path.write_text(START + rest)
    with subprocess.Popen([*command, path], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"started\n"
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=10) != 0
        finally:
            process.kill()
