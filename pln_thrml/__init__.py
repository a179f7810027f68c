"""Probabilistic Logic Networks, with strengths sampled by thrml. This never imports hyperon."""

from pln_thrml import hybrid
from pln_thrml.chip.specification import Chip
from pln_thrml.conclusion import Conclusion
from pln_thrml.errors import ConvergenceError, ImpossibleError, LimitError, PLNError
from pln_thrml.knowledge.terms import Term, show
from pln_thrml.knowledge_base import KnowledgeBase, convert, learn, load
from pln_thrml.rules.calls import (
    abduction,
    deduction,
    induction,
    inversion,
    modus_ponens,
    negate,
    revise,
)
from pln_thrml.rules.distributions import Distribution, dtv
from pln_thrml.rules.flat import (
    c2w,
    c_abduction,
    c_deduction,
    c_modus_ponens,
    inversion_bayes,
    inversion_pln,
    revision,
    stv_to_beta_params,
    unified_abduction,
    unified_deduction,
    unified_inversion,
    unified_modus_ponens,
    unified_revision,
    w2c,
)
from pln_thrml.truth import TruthValue

__all__ = [
    "Chip",
    "Conclusion",
    "ConvergenceError",
    "Distribution",
    "ImpossibleError",
    "KnowledgeBase",
    "LimitError",
    "PLNError",
    "Term",
    "TruthValue",
    "abduction",
    "c2w",
    "c_abduction",
    "c_deduction",
    "c_modus_ponens",
    "convert",
    "deduction",
    "dtv",
    "hybrid",
    "induction",
    "inversion",
    "inversion_bayes",
    "inversion_pln",
    "learn",
    "load",
    "modus_ponens",
    "negate",
    "revise",
    "revision",
    "show",
    "stv_to_beta_params",
    "unified_abduction",
    "unified_deduction",
    "unified_inversion",
    "unified_modus_ponens",
    "unified_revision",
    "w2c",
]
