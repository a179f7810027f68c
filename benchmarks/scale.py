"""Recursive rules, cycles and large models, with every answer checked independently."""

import itertools
import random
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import rustworkx as rx
from sklearn.datasets import load_digits

from benchmarks import peers
from benchmarks.knowledge_bases import base_rate, fact, link, text
from benchmarks.measure import Figure, at_most, duration, faster, once
from benchmarks.simulations import Contagion, reachability, smokers
from pln_thrml import Conclusion, KnowledgeBase, PLNError

ERROR = 0.02
SIMULATED = 40_000  # worlds, for a standard error of 0.0025 at most
LINEAR = 2
"""How many times as long a statement may take in ten times the knowledge, to count as linear."""


def figures(options: object) -> Iterator[Figure]:
    for work, rows in ROWS.items():
        try:
            yield from rows(work)
        except PLNError as refusal:
            yield Figure(work, "refused", "", str(refusal), "answers", met=False)


def _implies(a: str, b: str, strength: float) -> str:
    return link(a, b, "Implication", strength)


def _timed(base: KnowledgeBase, term: str, **settings: float) -> tuple[Conclusion, float]:
    start = time.perf_counter()
    answer = base.query(term, **settings)
    return answer, time.perf_counter() - start


def _checked(work: str, seconds: float, oracle: str, error: float) -> Figure:
    result, target = f"worst error {error:.4f}", f"within {ERROR}"
    return Figure(work, duration(seconds), oracle, result, target, error <= ERROR)


def _transitive(links: int, asked: int, work: str) -> Iterator[Figure]:
    rules = [
        _implies("(parent $a $b)", "(anc $a $b)", 1),
        _implies("(And (anc $a $b) (anc $b $c))", "(anc $a $c)", 1),
    ]
    chain = [fact(f"(parent n{n} n{n + 1})", 0.98) for n in range(links)]
    base = KnowledgeBase(text([*rules, *chain]))
    answer, seconds = _timed(base, f"(anc n0 n{asked})", background=0)
    yield _checked(work, seconds, "the product of the links", abs(answer.strength - 0.98**asked))


def _marginals(
    model: Contagion, observed: dict[int, bool], seed: int = 0
) -> tuple[np.ndarray, float]:
    """Of every node, and the time from text to answers."""
    given = [f"(has n{n})" if has else f"(Not (has n{n}))" for n, has in observed.items()]
    statements, start = model.statements(), time.perf_counter()
    found = KnowledgeBase(statements).conclusions("(has $x)", given, background=0, seed=seed)
    seconds = time.perf_counter() - start
    return np.array([found[f"(has n{n})"].strength for n in range(len(model.starts))]), seconds


def _against_simulation(model: Contagion, observations: int, work: str) -> Iterator[Figure]:
    observed = model.observations(observations)
    found, seconds = _marginals(model, observed)
    truth = model.marginals(observed, SIMULATED // 2 if observed else SIMULATED)
    oracle = "rejection sampling" if observed else "simulation"
    yield _checked(work, seconds, oracle, np.abs(found - truth).max())


def _against_problog(work: str) -> Iterator[Figure]:
    """On the largest graph that ProbLog solves in a minute. Neither side's start-up is counted.

    ProbLog uses PySDD if that is installed, as it should be for this comparison.
    """
    start_up = once(lambda: peers.by_problog("0.5::a. query(a)."))
    solved = None
    for size in itertools.count(4):
        model, start = reachability(size), time.perf_counter()
        if (truth := peers.by_problog(model.program())) is None:
            break
        solved = model, truth, time.perf_counter() - start - start_up
    assert solved
    model, truth, theirs = solved
    size = len(model.starts)
    _marginals(reachability(size + 1), {})  # our own start-up
    found, ours = _marginals(model, {})
    yield faster(f"{work}, of {size} nodes", ours, "ProbLog", theirs, 10)
    exact = np.array([truth[f"has(n{n})"] for n in range(size)])
    yield _checked("The same", ours, "ProbLog", np.abs(found - exact).max())


def _converges(model: Contagion, observations: int, work: str) -> Iterator[Figure]:
    """Rejection sampling would accept no world here, so this shows only that two runs agree."""
    observed = model.observations(observations)
    (first, seconds), (second, _) = (_marginals(model, observed, seed) for seed in (0, 1))
    yield _checked(work, seconds, "another seed", np.abs(first - second).max())


def _many_causes(size: int) -> tuple[float, float]:
    """The time and the error of a diagnosis, against noisy-or in closed form."""
    rng = np.random.default_rng(0)
    priors, strengths = rng.uniform(0, 2 / size, size), rng.uniform(0.1, 0.9, size)
    priors[0] = 0.3
    causes = [fact(f"x{n}", priors[n]) + _implies(f"x{n}", "y", strengths[n]) for n in range(size)]
    answer, seconds = _timed(KnowledgeBase(text(causes)), "(Implication y x0)", background=0)
    fails = 1 - priors * strengths
    truth = priors[0] * (1 - (1 - strengths[0]) * fails[1:].prod()) / (1 - fails.prod())
    return seconds, abs(answer.strength - truth)


def _soft_facts(size: int) -> tuple[float, float]:
    """The time and the error of all marginals of a tree, a tenth of whose nodes have facts.

    The facts are on leaves, so that they are fitted together and must all read back.
    """
    rng = np.random.default_rng(0)
    leaves = rng.choice(np.arange(size // 2, size), size // 10, replace=False)
    stated = dict(zip(leaves, rng.uniform(0.2, 0.8, len(leaves)), strict=True))
    tables = "(CTV (STV 0.8 0.9) (STV 0.2 0.9))"
    statements = [f"((Implication x{(n - 1) // 2} x{n}) {tables})" for n in range(1, size)]
    statements += [f"(x{n} (stv {strength} 0.99))" for n, strength in stated.items()]
    base, start = KnowledgeBase(text([base_rate("x0", 0.5), *statements])), time.perf_counter()
    found = base.conclusions()
    seconds = time.perf_counter() - start
    return seconds, max(abs(found[f"x{n}"].strength - strength) for n, strength in stated.items())


def _linear(run: Callable[[int], tuple[float, float]], oracle: str, work: str) -> Iterator[Figure]:
    run(100)
    (small, _), (large, error) = run(1000), run(10_000)
    yield _checked(work, large, oracle, error)
    yield at_most("The same, per 1,000", large / 10, "1,000", small, LINEAR)


def _semantic_network(on_cycle: bool, work: str) -> Iterator[Figure]:
    """Shaped like ConceptNet: a few hubs, cycles of `IsA`, and rules that recurse through both."""
    rng, concepts = random.Random(0), range(4000)
    popularity = [1 / (rank + 1) for rank in concepts]
    kinds = {(rng.randrange(4000), above) for above in rng.choices(concepts, popularity, k=6000)}
    abilities = {(concept, rng.randrange(2000)) for concept in rng.choices(concepts, k=4000)}
    statements = [fact(f"(Kind c{a} c{b})") for a, b in kinds if a != b]
    statements += [fact(f"(CapableOf c{concept} act{act})") for concept, act in abilities]
    statements += [_implies("(And (Kind $x $c) (CapableOf $c $a))", "(CapableOf $x $a)", 0.9)]
    base, times, errors = KnowledgeBase(text(statements)), [], []
    graph = rx.PyDiGraph()
    graph.extend_from_edge_list(sorted(kinds))
    cyclic = {n for part in rx.strongly_connected_components(graph) if len(part) > 1 for n in part}
    for n in [n for n in concepts if (n in cyclic) == on_cycle][:21]:
        base.add(fact(f"(Kind new{n} c{n})") + fact(f"(CapableOf c{n} skill{n})"))
        answer, seconds = _timed(base, f"(CapableOf new{n} skill{n})", background=0)
        times.append(seconds)
        errors.append(abs(answer.strength - 0.9**3))
    seconds = float(np.median(times))
    result, is_met = f"worst error {max(errors):.4f}", seconds < 0.1 and max(errors) <= ERROR
    yield Figure(
        work, duration(seconds), "the product of the three", result, "milliseconds", is_met
    )


def _guarded(work: str) -> Iterator[Figure]:
    """A third of the people pass the comparison. Each side lists all that its rule concludes."""
    ages = [n % 99 for n in range(100_000)]
    facts = [fact(f"(age p{n} {age})") for n, age in enumerate(ages)]

    def listed(antecedent: str) -> tuple[int, float]:
        base = KnowledgeBase(text([*facts, _implies(antecedent, "(senior $p)", 0.9)]))
        start = time.perf_counter()
        return len(base.conclusions("(senior $p)")), time.perf_counter() - start

    count, seconds = listed("(And (age $p $n) (> $n 65))")
    error = abs(count - sum(age > 65 for age in ages))
    yield _checked(work, seconds, "counting those who pass", error)
    yield at_most("The same", seconds, "with no comparison", listed("(age $p $n)")[1], 1)


def _digit_pairs(work: str) -> Iterator[Figure]:
    images = load_digits().data > 7
    pixels = images[:, np.argsort(images.var(axis=0))[-32:]].astype(float)
    strengths = pixels.T @ pixels / pixels.sum(axis=0)[:, None]
    pairs = list(itertools.combinations(range(32), 2))
    statements = [base_rate(f"p{n}", rate) for n, rate in enumerate(pixels.mean(axis=0))]
    statements += [_implies(f"p{a}", f"p{b}", strengths[a, b]) for a, b in pairs]
    base, times, errors = KnowledgeBase(text(statements)), [], []
    for a, b in random.Random(0).sample(pairs, 21):
        answer, seconds = _timed(base, f"(Implication p{a} p{b})")
        times.append(seconds)
        errors.append(abs(answer.strength - strengths[a, b]))
    yield _checked(work, times[0], "the links' own strengths", max(errors))
    yield faster("A later question", float(np.median(times[1:])), "the first", times[0], 2)


ROWS: dict[str, Callable[[str], Iterator[Figure]]] = {
    "A transitive rule, across 30 links": partial(_transitive, 30, 30),
    "A transitive rule, across 2 links of 1,000": partial(_transitive, 1000, 2),
    "Reachability in a cyclic graph of 10,000 nodes": partial(
        _against_simulation, reachability(10_000), 0
    ),
    "Reachability in the largest graph that ProbLog solves": _against_problog,
    "Friends and smokers: 100 people, 10 observed": partial(_against_simulation, smokers(100), 10),
    "Friends and smokers: 1,000 people, 100 observed": partial(_converges, smokers(1000), 100),
    "One of 10,000 causes, given their effect": partial(_linear, _many_causes, "noisy-or"),
    "10,000 nodes, with soft facts on 1,000": partial(_linear, _soft_facts, "the facts"),
    "Two facts and a rule, in a semantic network of 10,000": partial(_semantic_network, False),
    "The same, about a concept on a cycle of uncertain links": partial(_semantic_network, True),
    "A rule with a comparison, over 100,000 facts": _guarded,
    "All pairs of 32 digit pixels: the first question": _digit_pairs,
}
