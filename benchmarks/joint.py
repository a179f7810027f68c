"""Questions to the joint model."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks import knowledge_bases as shapes
from benchmarks import peers
from benchmarks.knowledge import answered, loading, with_knowledge
from benchmarks.measure import Figure, at_most, duration, faster, megabytes, once, warm
from benchmarks.networks import givens, random_network
from pln_thrml import KnowledgeBase

SAMPLES = 27_778  # independent ones, for a standard error of 0.003


def figures(options: object) -> Iterator[Figure]:
    yield from _wide_network()
    yield from _large_tree()
    yield _new_shapes()
    for work, text, term in [
        ("across a hub of 100,000 links", shapes.hub(100_000), "(Inheritance c7 top)"),
        ("along 10,000 links", shapes.chain(10_000, "Implication"), "c10000"),
        ("among 100 propositions, all linked", shapes.dense_cycles(100, "Implication"), "c99"),
        ("by a rule over 50,000 people", shapes.social(50_000), "(informed p49999)"),
        ("among 1,000 rules", shapes.many_rules(1000), "(Inheritance it c15)"),
    ]:
        base = KnowledgeBase(text)
        yield Figure(f"A question {work}", duration(_asking(base, term)))


def _asking(base: KnowledgeBase, term: str) -> float:
    """With a change before each question, so that nothing is remembered."""
    assert base.query(term).confidence
    return warm(lambda: (base.add("(other (stv 1 1))"), base.query(term)))


def _wide_network() -> Iterator[Figure]:
    network = random_network(2000)
    base, evidence = KnowledgeBase(network.statements()), network.evidence(100)
    base.conclusions("$x", givens(network.evidence(100, seed=1)))
    ours = once(lambda: base.conclusions("$x", givens(evidence)))
    truth = base.conclusions("$x", givens(evidence), tolerance=0.001, seed=1)
    exact = np.array([truth[f"x{node}"].strength for node in range(2000)])
    work = "All marginals of 2,000 nodes, 100 of them given"
    for name, runs in ("pyAgrum", peers.by_pyagrum), ("pgmpy", peers.by_pgmpy):
        # The time to reach our error, which falls as 1/√time.
        seconds, method = min(
            (seconds * np.mean((np.nan_to_num(found) - exact) ** 2) / 0.003**2, method)
            for method, seconds, found in runs(network, evidence)
        )
        yield faster(work, ours, f"{name}'s {method}, extrapolated", seconds, 20)
        work = "The same"
    if not peers.problog_answers(network, evidence):
        yield Figure(work, duration(ours), f"ProbLog: no answer in {3 * peers.SECONDS} s")

    in_numpy = warm(lambda: network.draw(SAMPLES, np.random.default_rng(0)).mean(axis=1))
    again = warm(lambda: base.conclusions(seed=time.perf_counter_ns()))
    yield faster("The same with nothing given", again, "forward sampling in NumPy", in_numpy, 3)
    first = warm(lambda: (base.add("(other (stv 1 1))"), base.conclusions()))
    yield faster(
        "The same, compiling the statements too", first, "forward sampling in NumPy", in_numpy, 3
    )


def _large_tree() -> Iterator[Figure]:
    text = shapes.implication_tree(100_000)
    small, large = with_knowledge(shapes.implication_tree(1000)), with_knowledge(text)
    few, many = (warm(lambda m=m: answered(m, "(thrml-query &kb p900)")) for m in (small, large))
    yield at_most("A local question in 100,000 statements", many, "in 1,000", few, 2)

    large.run("!(thrml-set! tolerance 0.005)")
    found, before = [], megabytes()
    seconds = once(lambda: found.extend(large.run("!(thrml-conclusions &kb $x)", flat=True)))
    assert len(found) == 100_000
    load = statistics.median(loading("hyperon", text)[0] for _ in range(3))
    yield at_most(
        "All 100,000 conclusions of a tree, in hyperon", seconds, "hyperon's load", load, 10
    )
    grown = megabytes() - before
    yield Figure("The memory that it takes", f"{grown:.0f} MB", "", "", "4,000 MB", grown < 4000)


def _new_shapes() -> Figure:
    base = KnowledgeBase(random_network(200).statements())
    base.query("x50", "x20")
    times = [
        [once(lambda n=n: base.query(f"x{n}", f"x{n - 70}")) for _ in range(2)]
        for n in range(100, 200)
    ]
    new, repeated = np.median(times, axis=0)
    return at_most("A question of a new shape", new, "the same again", repeated, 5)
