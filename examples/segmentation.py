"""Image segmentation with an ensemble of spanning trees as a network's last layer.

A small convolutional network sees noisy images of discs. With independent pixels its output is
the answer. With trees it is the field of a tree model, whose coupling is trained along with it.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from pln_thrml.trees import TreeModel, grid_edges, random_trees

SIDE, CHANNELS, STEPS, BATCH = 12, 8, 300, 16
TREES = random_trees(grid_edges(SIDE, SIDE), count=6)


def images(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy pictures, and which of their pixels lie in the disc."""
    rng = np.random.default_rng(seed)
    centres, radii = rng.uniform(0, SIDE, (count, 2, 1, 1)), rng.uniform(4, 8, (count, 1, 1))
    masks = np.linalg.norm(np.indices((SIDE, SIDE)) - centres, axis=1) < radii
    return masks + rng.normal(0, 1.5, masks.shape), masks.reshape(count, -1).astype(int)


def fields(weights: dict, pictures: jax.Array) -> jax.Array:
    """`(pictures, pixels, 2)`, from a 3×3 convolution and a 1×1 one."""
    hidden = jax.lax.conv(pictures[:, None], weights["kernel"], (1, 1), "SAME")
    hidden = jax.nn.relu(hidden.reshape(len(pictures), CHANNELS, -1).mT + weights["shift"])
    return hidden @ weights["mix"] + weights["bias"]


def independent(weights: dict, pictures: jax.Array) -> jax.Array:
    return jax.nn.softmax(fields(weights, pictures))


def with_trees(weights: dict, pictures: jax.Array) -> jax.Array:
    pairwise = jnp.broadcast_to(weights["coupling"] * jnp.eye(2), (SIDE**2, 2, 2))
    return TreeModel(TREES, fields(weights, pictures)[:, None], pairwise).marginals().mean(axis=1)


def held_out_accuracy(network) -> float:
    rng, optimiser = np.random.default_rng(0), optax.adam(0.03)
    shapes = {"kernel": (CHANNELS, 1, 3, 3), "shift": CHANNELS, "mix": (CHANNELS, 2), "bias": 2}
    weights = {name: rng.normal(0, 0.1, shape) for name, shape in shapes.items()} | {
        "coupling": 0.0
    }

    def loss(weights: dict, pictures: jax.Array, masks: jax.Array) -> jax.Array:
        right = jnp.take_along_axis(network(weights, pictures), masks[..., None], axis=-1)
        return -jnp.log(right + 1e-6).mean()

    @jax.jit
    def step(weights: dict, state: object, pictures: jax.Array, masks: jax.Array) -> tuple:
        updates, state = optimiser.update(jax.grad(loss)(weights, pictures, masks), state)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for seed in range(STEPS):
        weights, state = step(weights, state, *images(BATCH, seed))
    pictures, masks = images(500, seed=STEPS)
    return float((network(weights, jnp.asarray(pictures)).argmax(axis=-1) == masks).mean())


if __name__ == "__main__":
    for network in independent, with_trees:
        print(f"{network.__name__}: {held_out_accuracy(network):.1%} of held-out pixels")
