"""A truth value with the account of how it was reached."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pln_thrml.arrays import Real
from pln_thrml.compile.chains import Chain, compile_chains
from pln_thrml.errors import ImpossibleError
from pln_thrml.graph import FactorGraph
from pln_thrml.knowledge.terms import Term
from pln_thrml.reasoning.premises import at
from pln_thrml.sampling import Estimate, Request, backend
from pln_thrml.sampling.interface import ChipRun
from pln_thrml.settings import RULE_TOLERANCE, Settings
from pln_thrml.truth import TruthValue


@dataclass(frozen=True)
class Conclusion(TruthValue):
    """The result of a rule. It serves as a premise, and unpacks as `(strength, confidence)`."""

    stderr: Real = 0.0
    samples: int = 0
    conflict: tuple[str, ...] = ()
    """The premises that contradict each other, and so made the confidence 0."""
    graph: FactorGraph | None = field(default=None, repr=False, compare=False)
    """What was sampled; `None` for the rules that need no sampling."""
    evidence: tuple[Term, ...] = ()
    """The ids of the statements behind an answer from a knowledge base."""
    chip_run: ChipRun | None = field(default=None, repr=False, compare=False)
    """What the answer took on the `tsu` back end."""


def sample(
    graph: FactorGraph,
    spins: Sequence[int],
    settings: Settings,
    tolerance: float = RULE_TOLERANCE,
    values: Sequence[int] | int = 1,
) -> Estimate:
    """Run the chosen back end. `tolerance` holds unless the settings give one."""
    request = Request(spins, settings.tolerance or tolerance, settings.seed, values, settings.chip)
    return backend(settings.backend)(graph, request)


def conclude(chain: Chain, confidence: Real, settings: Settings) -> Conclusion:
    """Sample the strength of a chain whose numbers are floats, or arrays of one shape."""
    shape = np.shape(chain.prior)
    if chain.given and not np.all(chain.prior):
        where = at(np.unravel_index(np.argmin(chain.prior), shape))
        raise ImpossibleError(
            f"the answer is conditional on {chain.first}{where}, whose strength is 0;"
            f" give {chain.first} a base rate above 0"
        )
    if 0 in shape:
        return Conclusion(np.empty(shape), np.empty(shape), np.empty(shape))
    graph, last = compile_chains([chain], shape)
    estimate = sample(graph, last, settings)
    contradictory = chain.contradictory()
    numbers = estimate.probability, confidence * (1.0 - contradictory), estimate.stderr
    strength, confidence, stderr = (
        np.reshape(number, shape) if shape else np.asarray(number).item() for number in numbers
    )
    conflict = chain.conflict() if np.any(contradictory) else ()
    return Conclusion(
        strength, confidence, stderr, estimate.samples, conflict, graph, chip_run=estimate.chip_run
    )
