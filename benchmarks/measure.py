"""Timing, and the rows of a table of figures."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import jax
import psutil


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    baseline: str = ""
    result: str = ""
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        target = self.target + ("" if self.met else ", **missed**")
        return f"| {self.work} | {self.ours} | {self.baseline} | {self.result} | {target} |"


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm(work: Callable[[], object], seconds: float = 1.0, least: int = 3) -> float:
    """The median time of `work`, after one run that is not counted."""
    work()
    times = [once(work) for _ in range(least)]
    while sum(times) < seconds:
        times.append(once(work))
    return statistics.median(times)


def in_turns(*measures: Callable[[], float], turns: int = 5) -> list[float]:
    """The median of each. Taking turns keeps a slow spell of the machine from favouring one."""
    rounds = [[measure() for measure in measures] for _ in range(turns)]
    return list(map(statistics.median, zip(*rounds, strict=True)))


def digits(number: float) -> str:
    return (
        f"{number:,.0f}" if number >= 100 else f"{number:.2g}" if number < 10 else f"{number:.0f}"
    )


def duration(seconds: float) -> str:
    return f"{digits(seconds)} s" if seconds >= 1 else f"{digits(seconds * 1000)} ms"


def faster(
    work: str,
    ours: float,
    name: str,
    theirs: float,
    target: float | None = None,
    unit: Callable[[float], str] = duration,
) -> Figure:
    """A row for two times, where ours should be `target` times shorter."""
    ratio = theirs / ours
    result = f"{digits(ratio)}× faster" if ratio >= 1 else f"{digits(1 / ratio)}× slower"
    goal = f"{target:g}×" if target else ""
    return Figure(work, unit(ours), f"{name}: {unit(theirs)}", result, goal, ratio >= (target or 0))


def at_most(work: str, ours: float, name: str, theirs: float, target: float) -> Figure:
    """A row for two times, where ours may be `target` times longer."""
    baseline, result = f"{name}: {duration(theirs)}", f"{digits(ours / theirs)}× as long"
    return Figure(
        work, duration(ours), baseline, result, f"at most {target:g}×", ours <= target * theirs
    )


def megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


@contextmanager
def compilations() -> Iterator[list[float]]:
    """Collects the duration of each JAX compilation."""
    durations: list[float] = []

    def listen(event: str, seconds: float, **_: object) -> None:
        if event.endswith("backend_compile_duration"):
            durations.append(seconds)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield durations
    jax.monitoring.unregister_event_duration_listener(listen)


def steady(work: str, call: Callable[[int], object], count: int) -> Figure:
    """A row for many calls, of which the first tenth may compile and fill caches."""
    with compilations() as early:
        for index in range(count // 10):
            call(index)
    before = megabytes()
    with compilations() as late:
        seconds = once(lambda: all(call(i) or True for i in range(count // 10, count)))
    growth = megabytes() - before
    result = f"{len(early)} compilations, then {len(late)}; memory {growth:+.0f} MB"
    each = f"{duration(seconds / (count - count // 10))} each"
    return Figure(work, each, "", result, "flat", len(late) <= 2 and growth < 30)
