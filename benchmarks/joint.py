"""Questions to the joint model."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks import compiled_peers as peers
from benchmarks import knowledge_bases as shapes
from benchmarks.knowledge import answered, loading, with_knowledge
from benchmarks.measure import Figure, at_most, duration, faster, megabytes, once, warm
from benchmarks.networks import Network, givens, random_network
from pln_thrml import KnowledgeBase
from pln_thrml.graph import FactorGraph
from pln_thrml.sampling import Request, backend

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
    base = KnowledgeBase(network.statements())
    yield from _with_evidence(network, base)
    in_numpy = warm(lambda: network.draw(SAMPLES, np.random.default_rng(0)).mean(axis=1))
    again = warm(lambda: base.conclusions(seed=time.perf_counter_ns()))
    yield faster("The same with nothing given", again, "forward sampling in NumPy", in_numpy, 3)
    first = warm(lambda: (base.add("(other (stv 1 1))"), base.conclusions()))
    yield faster(
        "The same, compiling the statements too", first, "forward sampling in NumPy", in_numpy, 3
    )


def _with_evidence(network: Network, base: KnowledgeBase) -> Iterator[Figure]:
    """Each side has seen other evidence before. Errors are against a far finer run of ours."""
    factors, size = network.factors(), len(network.tables)

    def marginals(evidence: dict[int, int], **options: float) -> np.ndarray:
        graph = FactorGraph(size, factors, evidence)
        return backend("auto")(graph, Request(range(size), **options)).probability[0]

    def timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
        start = time.perf_counter()
        errors = work() - truth
        return time.perf_counter() - start, errors

    other, evidence = network.evidence(100, seed=1), network.evidence(100)
    arrays = peers.as_arrays(network, evidence)
    marginals(other), base.conclusions("$x", givens(other))
    peers.gibbs(arrays, 2, 1, 1), peers.belief_propagation(arrays)
    ours = once(lambda: marginals(evidence))
    truth = marginals(evidence, tolerance=0.0005, seed=1)
    _, our_errors = timed(lambda: marginals(evidence))

    seconds, errors = timed(lambda: peers.gibbs(arrays, 2, 1000, 300_000).mean(axis=0))
    scaled = seconds * np.mean(errors**2) / np.mean(our_errors**2)
    peer = "textbook Gibbs by numba, at the same RMS error"
    yield faster("All marginals of 2,000 nodes, 100 of them given", ours, peer, scaled, 10)
    from_statements = once(lambda: base.conclusions("$x", givens(evidence)))
    yield faster("The same from statements, with confidences", from_statements, peer, scaled)
    seconds, errors = timed(lambda: peers.belief_propagation(arrays))
    row = faster("The same graph", ours, "belief propagation by numba", seconds)
    yield replace(
        row,
        ours=f"{row.ours}, off by up to {np.abs(our_errors).max():.3f}",
        baseline=f"{row.baseline}, off by up to {np.abs(errors).max():.2f}",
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
