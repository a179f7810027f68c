"""The joint model: one probability distribution over all that the knowledge says.

A question passes through these stages, each a function from one frozen value to the next:

    ground    the statements that bear on it, without variables       Program
    orient    how each link acts: cause, preventer, statistic, veto   Oriented
    tabulate  a factor graph, and the moments that it must match      Tabulated
    fit       the biases and couplings that match them                Fitted
    answer    probabilities, with the givens clamped                  Estimate

`model.py` joins the stages, and `questions.py` is where a call comes in.
"""
