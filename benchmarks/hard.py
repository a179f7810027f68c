"""Graphs on which plain Markov chains get stuck, against their exact marginals."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.graphs import spin_glass
from benchmarks.measure import Figure, duration
from benchmarks.uai import Model, read_model
from pln_thrml import PLNError
from pln_thrml.sampling import Request, backend

MOST_ERROR, MOST_SECONDS = 0.02, 60


def figures(options: object) -> Iterator[Figure]:
    glasses = [spin_glass(16, seed).graph() for seed in range(10)]
    request = Request(range(256))
    models = [Model(g, request, backend("exact")(g, request).probability[0]) for g in glasses]
    yield _row("Ten 16×16 spin glasses, the worst", models, ["gibbs"])
    for path in sorted(options.networks.glob("*.uai")) if options.networks else []:
        yield _row(path.stem, [read_model(path)], ["auto", "gibbs"])


def _row(work: str, models: list[Model], backends: list[str]) -> Figure:
    cells, is_met = {}, True
    for name in backends:
        try:
            runs = [_run(model, name) for model in models]
        except PLNError:
            cells[name], is_met = f"`{name}`: refused", False
            continue
        errors, seconds, methods = zip(*runs, strict=True)
        used = " and ".join(sorted(set(methods)))
        cells[name] = f"`{name}`: {used}, {duration(max(seconds))}, off by {max(errors):.1g}"
        is_met &= max(errors) <= MOST_ERROR and max(seconds) <= MOST_SECONDS
    ours = "; ".join(cells.values())
    return Figure(work, ours, "exact marginals", "", f"{MOST_ERROR} in a minute", is_met)


def _run(model: Model, name: str) -> tuple[float, float, str]:
    start = time.perf_counter()
    found = backend(name)(model.graph, model.request)
    seconds = time.perf_counter() - start
    return np.abs(found.probability[0] - model.truth).max(), seconds, found.method
