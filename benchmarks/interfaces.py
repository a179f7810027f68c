"""Each feature from Python, from hyperon and from a cold command line, small and large."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pln_thrml
from benchmarks import knowledge_bases as shapes
from benchmarks.knowledge import with_knowledge
from benchmarks.measure import Figure, duration, once, warm
from benchmarks.networks import random_network
from benchmarks.rules import PREMISES, STVS
from examples import wordnet

WORDNET = Path("/usr/share/wordnet")
COMMAND = Path(sys.executable).with_name("pln-thrml")


def figures(options: object) -> Iterator[Figure]:
    cases = [
        (f"{size:,}-node network", random_network(size, 2).statements(), f"x{size - 1}", "x5")
        for size in (100, 1000, 10_000)
    ]
    if WORDNET.exists():
        text = shapes.text(wordnet.statements(WORDNET))
        cases.append(("WordNet's nouns", text, "(Inheritance poodle.1 animal.1)", ""))
    with tempfile.TemporaryDirectory() as folder:
        for name, text, term, given in cases:
            (path := Path(folder, "kb.metta")).write_text(text)
            yield from _operations(name, path, term, given)
    metta = with_knowledge("")
    ours = warm(lambda: pln_thrml.dtv(pln_thrml.deduction, *PREMISES))
    in_metta = warm(lambda: metta.run(f"!(thrml-dtv (thrml-deduction {STVS}))"))
    yield Figure("`dtv` of a deduction", duration(ours), f"hyperon: {duration(in_metta)}")


def _operations(name: str, path: Path, term: str, given: str) -> Iterator[Figure]:
    base, metta = pln_thrml.load(path), with_knowledge(path.read_text())
    for operation in "query", "explain":
        python = warm(lambda o=operation: getattr(base, o)(term, given), least=1)
        call = f"!(thrml-{operation} &kb {term} (given {given}))"
        hyperon = warm(lambda call=call: metta.run(call), least=1)
        command = _cold(operation, path, term, "--given", given)
        yield Figure(
            f"{name}: {operation}", duration(python), f"hyperon: {duration(hyperon)}; {command}"
        )
    if not given:
        hyperon = warm(lambda: metta.run(f"!(PLN.Query &kb {term})"))
        yield Figure(
            f"{name}: prove",
            duration(warm(lambda: base.prove(term))),
            f"hyperon: {duration(hyperon)}",
        )
    yield Figure(f"{name}: check", duration(once(base.check)), _cold("check", path))


def _cold(*arguments: object) -> str:
    seconds = once(lambda: _run(*arguments))
    return f"command: {duration(seconds)}"


def _run(*arguments: object) -> None:
    """`check` ends with status 1 if it finds anything, so a failure is told by its message."""
    finished = subprocess.run([COMMAND, *arguments], capture_output=True)
    assert not finished.stderr, finished.stderr
