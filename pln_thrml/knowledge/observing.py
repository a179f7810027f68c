"""An observation is a statement that counts as new evidence, even if it repeats an earlier one."""

import secrets

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.statements import parse
from pln_thrml.knowledge.terms import Term, brief, is_ground


def observation(term: Term, truth: Term) -> Term:
    """A sentence with a fresh evidence id.

    The id is random, as a counter would repeat in two copies of a file that are later joined.
    """
    if not is_ground(term):
        raise PLNError(f"{brief(term)} has an unbound variable; name what was observed")
    sentence = "Sentence", (term, truth), (f"seen-{secrets.token_hex(8)}",)
    parse(sentence)  # refuses what would stop all reasoning once added
    return sentence
