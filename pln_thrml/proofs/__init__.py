"""Rule-by-rule PLN: `PLN.Query`, `PLN.Derive` and upstream PLN's truth functions.

A query runs in four stages. `goals` offers the clauses that may prove each goal, and the grounder
keeps those whose premises can be proved. `steps` turns each clause into an argument for its goal.
`weighing` makes one proof of a goal's arguments, in the order that `evaluation` sets. `derived`
then samples the strength of the last proof alone.
"""
