"""`thrml-dtv`, which watches the rule calls that its argument makes and repeats them on draws."""

from pln_thrml.errors import PLNError
from pln_thrml.knowledge.terms import Term, brief
from pln_thrml.rules.distributions import Distribution, dtv
from pln_thrml.rules.premises import check_count
from pln_thrml_ext.operations.caller import Caller
from pln_thrml_ext.operations.operation import with_caller
from pln_thrml_ext.operations.rules import as_premise
from pln_thrml_ext.operations.session import RuleCall


def distribute(caller: Caller, *arguments: Term) -> list[Term]:
    check_count(len(arguments), ["CALL"])
    session, calls = caller.session, list[RuleCall]()
    outer, session.calls = session.calls, calls
    try:
        results = caller.evaluate(arguments[0])
    finally:
        session.calls = outer

    def repeat(result: Term, before: int) -> Distribution | None:
        """The distribution of the latest earlier call with this result, if there is one."""
        for position in reversed(range(before)):
            rule, premises, found = calls[position]
            if found == result:
                inner = [repeat(premise, position) or as_premise(premise) for premise in premises]
                return dtv(rule, *inner, **vars(session.settings))
        return None

    distributions = [repeat(result, len(calls)) for result in results]
    if not all(distributions):
        raise PLNError(f"CALL is {brief(arguments[0])}; give a rule call, such as (thrml-mp A AB)")
    return [session.answer(found) for found in distributions if found]


OPERATIONS = {"thrml-dtv": with_caller(distribute, 1)}
