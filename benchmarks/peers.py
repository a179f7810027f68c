"""Other libraries' answers on a Bayesian network."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyagrum
from pgmpy.factors.discrete import State, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.sampling import BayesianModelSampling

from benchmarks.measure import once
from benchmarks.networks import Network

SECONDS = 20
Run = tuple[str, float, np.ndarray]
"""A method, its time and its marginals."""


def by_pyagrum(network: Network, evidence: dict[int, int]) -> Iterator[Run]:
    model = pyagrum.BayesNet()
    for node, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        model.add(f"x{node}", 2)
        for parent in parents[::-1]:
            model.addArc(parent, node)
        model.cpt(node).fillWith(np.stack([1 - table, table], axis=1).ravel().tolist())
    for kind in "Gibbs", "Weighted", "Importance", "LoopyImportance":
        engine = getattr(pyagrum, method := f"{kind}Sampling")(model)
        engine.setEvidence(evidence)
        engine.setMaxTime(SECONDS)
        engine.setEpsilon(1e-12)
        engine.setMinEpsilonRate(1e-12)
        seconds = once(engine.makeInference)
        yield method, seconds, np.array([engine.posterior(n)[1] for n in range(model.size())])


def by_pgmpy(network: Network, evidence: dict[int, int]) -> Iterator[Run]:
    model, names = DiscreteBayesianNetwork(), [f"x{node}" for node in range(len(network.tables))]
    model.add_nodes_from(names)
    for name, parents, table in zip(names, network.parents, network.tables, strict=True):
        before = [names[parent] for parent in parents]
        model.add_edges_from([(parent, name) for parent in before])
        model.add_cpds(TabularCPD(name, 2, [1 - table, table], before, [2] * len(before)))
    seen, start = [State(names[n], value) for n, value in evidence.items()], time.perf_counter()
    sampler = BayesianModelSampling(model)
    rows = sampler.likelihood_weighted_sample(seen, 5000, seed=0, show_progress=False, n_jobs=1)
    marginals = np.average(rows[names].to_numpy(float), axis=0, weights=rows["_weight"])
    yield "likelihood weighting", time.perf_counter() - start, marginals


def problog_answers(network: Network, evidence: dict[int, int]) -> bool:
    lines = [f"evidence(x{node}, {'true' if on else 'false'})." for node, on in evidence.items()]
    for node, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        literals = [(f"\\+x{parent}", f"x{parent}") for parent in parents]
        for body, p in zip(itertools.product(*literals), table, strict=True):
            lines.append(f"{p}::x{node} :- {', '.join(body) or 'true'}.")
        lines.append(f"query(x{node}).")
    return by_problog("\n".join(lines)) is not None


def by_problog(program: str) -> dict[str, float] | None:
    """The probability of each query, or `None` if ProbLog takes more than a minute."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program.pl")).write_text(program)
        # `timeout` stops ProbLog's compiler too, which is a process of its own.
        command = ["timeout", str(3 * SECONDS), sys.executable, "-m", "problog", path]
        finished = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    if finished.returncode:
        return None
    answers = [line.rpartition(":") for line in finished.stdout.splitlines()]
    return {query.strip(): float(probability) for query, _, probability in answers}
