"""From a knowledge base and a question to one factor graph. docs/meaning.md gives the rules.

catalogue, symmetry, binding   what the knowledge says of one variable, looked up on demand
relevance                      the links that may bear on the question
orientation                    those that fire, without the cycles
model                          their tables, from conclusions, components and fitting
"""
