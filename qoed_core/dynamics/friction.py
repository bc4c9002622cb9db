"""Dry friction in a joint, as three signals that each take a linear coefficient.

Friction does not flip at a reversal: it builds up over about a milliradian, and differs at low speed. Whitening
stresses just those moments, so one fixed law would bias the friction and the damping by many times their error bars.
The second and third signals let the data choose the shape.
"""

import numpy as np

from qoed_core.arrays import Array

PRESLIDING = 1e-3  # rad
CREEP_SPEED = 0.08  # rad/s


def friction_shapes(position: Array, velocity: Array) -> Array:
    """z, z exp(−|q̇| / v₀), and how z would differ were its build-up three times longer rather than shorter.

    z is Dahl's state, from −1 to 1: dz/dq = (1 − z sign q̇) / x₀. It starts at zero. Time is the last axis.
    """
    distances = PRESLIDING * np.array([1, 3, 1 / 3]).reshape(3, *[1] * position.ndim)
    travel = np.diff(position, prepend=position[..., :1])
    # Each step is z ← a z + b. Composing such maps in doubling strides needs no loop over time.
    kept = np.exp(-np.minimum(np.abs(travel) / distances, 30))
    state, stride = (1 - kept) * np.sign(travel), 1
    while stride < position.shape[-1] and kept[..., stride:].max() > 1e-6:
        state[..., stride:] += kept[..., stride:] * state[..., :-stride]
        kept[..., stride:] = kept[..., stride:] * kept[..., :-stride]
        stride *= 2
    return np.stack([state[0], state[0] * np.exp(-np.abs(velocity) / CREEP_SPEED), state[1] - state[2]])
