"""Run as a script, on several devices or in several processes. Prints answers as JSON."""

import json
import os
import sys

import jax
import numpy as np

import pln_thrml
from pln_thrml.graph import ising_graph
from pln_thrml.sampling import Request, backend


def answers():
    """A batch of independent draws, and Markov chains on a graph too wide to direct."""
    edges = np.transpose(np.triu_indices(26, 1))
    graph = ising_graph(np.full(26, 0.1), (edges, np.full(len(edges), 0.015)))
    chains = backend("gibbs")(graph, Request(range(26)))
    batch = pln_thrml.modus_ponens((np.linspace(0, 1, 300), 0.9), (0.9, 0.9))
    return [
        [*batch.strength, *chains.probability[0]],
        [*batch.stderr, *chains.stderr[0]],
    ]


def devices_used():
    from pln_thrml.sampling.devices import spread

    found = spread(lambda _: np.array([jax.numpy.zeros(1).device.id]), range(8), ())
    return len(np.unique(list(found)))


if __name__ == "__main__":
    if sys.argv[1:]:
        address, rank, fate = sys.argv[1:]
        jax.distributed.initialize(
            address, 2, int(rank), heartbeat_timeout_seconds=10, coordinator_bind_address=address
        )
    print(json.dumps([devices_used(), *answers()]), flush=True)
    if sys.argv[1:]:
        if fate == "lost" and rank == "1":
            os._exit(1)
        try:
            pln_thrml.modus_ponens((np.full(300, 0.5), 0.9), (0.9, 0.9), seed=int(rank))
        except pln_thrml.PLNError as error:
            print(error, flush=True)
