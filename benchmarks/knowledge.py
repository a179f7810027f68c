"""Loading, and `PLN.Query`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hyperon import MeTTa

import pln_thrml
from benchmarks import knowledge_bases as shapes
from benchmarks.measure import Figure, at_most, duration, in_turns, once, steady, warm
from benchmarks.rules import STVS

LOAD = """
import resource, sys, time, hyperon
metta = hyperon.MeTTa()
metta.run("!(import! &self pln_thrml_ext)")
ours, path = sys.argv[1] == "ours", sys.argv[2]
start = time.perf_counter()
metta.run(f'!(bind! &kb (thrml-load "{path}"))' if ours else open(path).read())
seconds = time.perf_counter() - start
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(seconds, int(peak.split()[1]) / 1000, flush=True)
__import__("os")._exit(0)
"""


def loading(who: str, text: str) -> tuple[float, float]:
    """Seconds and peak megabytes, in a process of its own."""
    with tempfile.NamedTemporaryFile("w", suffix=".metta") as file:
        Path(file.name).write_text(text)
        output = subprocess.check_output([sys.executable, "-c", LOAD, who, file.name])
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes


def with_knowledge(text: str) -> MeTTa:
    """A plain hyperon runner with the statements in `&kb`."""
    metta = MeTTa()
    metta.run("!(import! &self pln_thrml_ext:lib_pln)")
    with tempfile.NamedTemporaryFile("w", suffix=".metta") as file:
        Path(file.name).write_text(text)
        metta.run(f'!(bind! &kb (thrml-load "{file.name}"))')
    return metta


def answered(metta: MeTTa, call: str) -> None:
    (result,) = metta.run(f"!{call}", flat=True)
    assert "(stv " in str(result)[:6], result


def figures(options: object) -> Iterator[Figure]:
    text = shapes.taxonomy(100_000)
    tenfold, megabytes = shapes.taxonomy(1_000_000), loading("ours", text)[1]
    ours, theirs, million = in_turns(
        lambda: loading("ours", text)[0],
        lambda: loading("hyperon", text)[0],
        lambda: loading("ours", tenfold)[0],
        turns=3,
    )
    yield at_most("Loading 100,000 statements", ours, "hyperon's own load", theirs, 1.5)
    yield Figure("Its peak memory", f"{megabytes:.0f} MB", "", "", "500 MB", megabytes < 500)
    yield at_most("Loading 1,000,000, per 100,000", million / 10, "100,000", ours, 1.5)

    small, large = with_knowledge(shapes.taxonomy(1000)), with_knowledge(text)
    few, many = (
        warm(lambda m=metta, n=n: answered(m, f"(PLN.Query &kb {_three_links(n)})"))
        for metta, n in [(small, 1000), (large, 100_000)]
    )
    call = warm(lambda: answered(large, f"(thrml-deduction {STVS})"))
    yield at_most("A three-link `PLN.Query` on 100,000 links", many, "on 1,000", few, 2)
    yield at_most("The same", many, "a rule call", call, 10)

    def add_and_ask(index: int) -> None:
        large.run(f"!(add-atom &kb {shapes.link(f'new{index}', f'c{index * 97}')})")
        answered(
            large,
            f"(PLN.Query &kb (Inheritance new{index} c{shapes.above(index * 97, index % 3)}))",
        )

    yield steady("1,000 different queries, with `add-atom` between", add_and_ask, 1000)

    for work, text, term in [
        ("across a hub of 100,000 links", shapes.rated_hub(100_000), "(Inheritance c7 c8)"),
        ("along 100 links", shapes.chain(100), "(Inheritance c0 c100)"),
        ("along 1,000 links", shapes.chain(1000), "(Inheritance c0 c1000)"),
        ("by 1,000 steps of modus ponens", shapes.chain(1000, "Implication"), "c1000"),
        ("among 100 concepts, all linked", shapes.dense_cycles(100), "(Inheritance c0 c99)"),
        ("by a rule over 50,000 people", shapes.social(50_000), "(informed p49999)"),
        ("among 1,000 rules", shapes.many_rules(1000), "(Inheritance it c15)"),
    ]:
        yield Figure(f"A proof {work}", duration(_proving(pln_thrml.KnowledgeBase(text), term)))


def _three_links(concept: int) -> str:
    return f"(Inheritance c{concept} c{shapes.above(concept, 3)})"


def _proving(base: pln_thrml.KnowledgeBase, term: str) -> float:
    assert base.prove(term)
    return min(once(lambda: base.prove(term)) for _ in range(3))
