"""What knowledge takes on the default chip, or why it does not fit."""

import time
from collections.abc import Iterator

from benchmarks import knowledge_bases as shapes
from benchmarks.accuracy import worst_error
from benchmarks.measure import Figure, duration
from benchmarks.networks import random_network
from pln_thrml import KnowledgeBase, PLNError, convert


def figures(options: object) -> Iterator[Figure]:
    bases = {
        "Modus ponens": KnowledgeBase(shapes.implication_tree(2)),
        "A random network of 10 nodes": KnowledgeBase(random_network(10, 2).statements()),
        "A random tree of 100 nodes": KnowledgeBase(random_network(100, 1).statements()),
        "A random tree of 1,000 nodes": KnowledgeBase(random_network(1000, 1).statements()),
    }
    if folder := options.networks:
        bases |= {name: convert(folder / f"{name}.bif") for name in ("asia", "alarm")}
    bases["Modus ponens"].conclusions(backend="tsu")  # compiles the kernel
    for name, base in bases.items():
        yield _all_marginals(name, base)
    if folder:
        worst = worst_error(folder / "asia.bif", trials=12, backend="tsu")
        work = "asia: worst error, 12 sets of evidence"
        yield Figure(work, f"{worst:.4f}", "pyAgrum", "", "0.02", worst <= 0.02)


def _all_marginals(name: str, base: KnowledgeBase) -> Figure:
    exact, start = base.conclusions(backend="exact"), time.perf_counter()
    try:
        found = base.conclusions(backend="tsu")
    except PLNError as refusal:
        return Figure(name, duration(time.perf_counter() - start), "", f"refused: {refusal}")
    seconds, run = time.perf_counter() - start, next(iter(found.values())).chip_run
    worst = max(abs(found[term].strength - exact[term].strength) for term in exact)
    cost = f"{len(run.layout.cells):,} cells, {run.sweeps:,} sweeps, about {run.energy:.0e} J"
    return Figure(
        name, duration(seconds), f"`exact`: off by {worst:.3f}", cost, "0.02", worst <= 0.02
    )
