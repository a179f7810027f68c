"""ProbLog's answers, from a process of its own."""

import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 60


def by_problog(program: str) -> dict[str, float] | None:
    """The probability of each query, or `None` if ProbLog takes more than a minute."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program.pl")).write_text(program)
        # `timeout` stops ProbLog's compiler too, which is a process of its own.
        command = ["timeout", str(SECONDS), sys.executable, "-m", "problog", path]
        finished = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    if finished.returncode:
        return None
    answers = [line.rpartition(":") for line in finished.stdout.splitlines()]
    return {query.strip(): float(probability) for query, _, probability in answers}
