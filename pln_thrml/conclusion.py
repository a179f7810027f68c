"""A truth value with the account of how it was reached."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pln_thrml.arrays import Real
from pln_thrml.graph import FactorGraph
from pln_thrml.knowledge.evidence import Belief, ids_of, in_order
from pln_thrml.knowledge.terms import Term
from pln_thrml.sampling import Estimate, Request, backend
from pln_thrml.sampling.interface import ChipRun
from pln_thrml.settings import RULE_TOLERANCE, Settings
from pln_thrml.truth import TruthValue


@dataclass(frozen=True)
class Conclusion(TruthValue):
    """An answer. It serves as a premise, and unpacks as `(strength, confidence)`."""

    stderr: Real = 0.0
    samples: int = 0
    conflict: tuple[str, ...] = ()
    """The premises that contradict each other, and so lowered the confidence."""
    graph: FactorGraph | None = field(default=None, repr=False, compare=False)
    """What was sampled; `None` for the rules that need no sampling."""
    evidence: tuple[Term, ...] = ()
    """The ids of the statements behind an answer from a knowledge base."""
    chip_run: ChipRun | None = field(default=None, repr=False, compare=False)
    """What the answer took on the `tsu` back end."""
    method: str = "exact"
    """What computed the strength. docs/methods.md lists the methods."""
    coherence: Real = field(default=1.0, repr=False)
    """The share of a rule's confidence that its `conflict` left."""

    @classmethod
    def of(cls, belief: Belief, method: str = "exact") -> Self:
        """What statements say outright."""
        evidence = ids_of(belief.statements)
        return cls(belief.strength, belief.confidence, evidence=evidence, method=method)

    @classmethod
    def weakest(cls, parts: Sequence[Self]) -> Self:
        """The least strength and the least confidence, with the evidence of all."""
        return replace(
            min(parts, key=lambda part: part.strength),
            confidence=min([part.confidence for part in parts]),
            evidence=in_order(name for part in parts for name in part.evidence),
        )


def sample(
    graph: FactorGraph,
    spins: Sequence[int],
    settings: Settings,
    tolerance: float = RULE_TOLERANCE,
    values: Sequence[int] | int = 1,
) -> Estimate:
    """Run the chosen back end. `tolerance` holds unless the settings give one."""
    return backend(settings.backend)(graph, request_for(spins, settings, tolerance, values))


def request_for(
    nodes: Sequence[int], settings: Settings, tolerance: float, values: Sequence[int] | int = 1
) -> Request:
    return Request(nodes, settings.tolerance or tolerance, settings.seed, values, settings.chip)
