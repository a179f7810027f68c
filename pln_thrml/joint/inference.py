"""Storing conclusions beside the statements, where they are never read back as evidence."""

from pln_thrml.joint.questions import conclusions
from pln_thrml.knowledge.knowledge import Knowledge
from pln_thrml.knowledge.statements import INFERRED, is_inferred
from pln_thrml.knowledge.store import Store
from pln_thrml.knowledge.terms import Term
from pln_thrml.settings import Settings


def inferred_sentences(knowledge: Knowledge, settings: Settings) -> list[Term]:
    """Every conclusion, except those that rest only on the statements of their own term."""
    sentences: list[Term] = []
    for term, conclusion in conclusions(knowledge, "$term", [], settings, with_evidence=True):
        own = knowledge.about(term) + knowledge.base_rates.get(term, [])
        own_ids = {name for statement in own for name in statement.ids}
        if not own_ids.issuperset(conclusion.evidence):
            truth = "stv", *conclusion
            sentences.append(("Sentence", (term, truth), (INFERRED, *conclusion.evidence)))
    return sentences


def replace_inferred(store: Store, sentences: list[Term]) -> None:
    """Swap the stored conclusions for new ones, all or none."""
    old = [key for key, atom in store.atoms.terms.items() if is_inferred(atom)]
    store.exchange(old, sentences)
