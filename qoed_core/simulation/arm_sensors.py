"""What becomes of an arm's true state on its way to a subscriber."""

import numpy as np

from qoed_core.arrays import Array
from qoed_core.logs.log import Log
from qoed_core.simulation.sensor_noise import ColouredNoise

# What a full fit leaves of each joint's torque on the Panda log of Gaz et al. (IEEE RA-L, 2019):
# a band's upper edge in Hz, then the root mean square in that band in N m.
TORQUE_NOISE = np.array(
    [
        [0.25, 0.095, 0.090, 0.054, 0.068, 0.036, 0.050, 0.012],
        [0.5, 0.042, 0.037, 0.025, 0.108, 0.019, 0.015, 0.022],
        [1, 0.046, 0.044, 0.039, 0.045, 0.046, 0.009, 0.015],
        [2, 0.030, 0.049, 0.025, 0.036, 0.032, 0.011, 0.019],
        [4, 0.037, 0.050, 0.034, 0.059, 0.033, 0.010, 0.021],
        [8, 0.071, 0.127, 0.083, 0.078, 0.021, 0.012, 0.023],
        [16, 0.125, 0.165, 0.117, 0.115, 0.013, 0.016, 0.013],
        [32, 0.171, 0.220, 0.156, 0.212, 0.022, 0.033, 0.005],
        [64, 0.186, 0.275, 0.145, 0.265, 0.041, 0.050, 0.006],
        [128, 0.080, 0.129, 0.080, 0.124, 0.065, 0.063, 0.009],
        [500, 0.069, 0.064, 0.066, 0.051, 0.040, 0.060, 0.023],
    ]
)
_POSITION_NOISE, _VELOCITY_NOISE = 5e-6, 3e-3
TORQUE_LAG_STEPS = 0.5  # a sample late, of a torque that acts over the step after its own sample
_STAMP_DELAY, _STAMP_JITTER = 0.002, 0.0004  # s
_DROPPED, _BURSTS, _BURST_LENGTH = 0.01, 3e-4, 8


class ArmSensors:
    """Adds offsets and noise, stamps samples late and unevenly, delays the torque by one, and drops some."""

    def __init__(self, names: tuple[str, ...], offsets: Array, step: float, rng: np.random.Generator) -> None:
        self._names, self._offsets, self._rng = names, offsets, rng
        nearest_joint = np.linspace(1, 7, len(offsets)).round().astype(int)
        self._noise = ColouredNoise(np.append(0, TORQUE_NOISE[:, 0]), TORQUE_NOISE[:, nearest_joint], step, rng)
        self._held_torque = np.empty((0, len(offsets)))

    def read(self, time: Array, position: Array, velocity: Array, torque: Array) -> Log:
        """From true samples (n, J), n ≥ 1."""
        rng, count = self._rng, len(time)
        torques = np.vstack([self._held_torque if len(self._held_torque) else torque[:1], torque])
        self._held_torque = torques[-1:]
        values = [
            position + _POSITION_NOISE * rng.standard_normal(position.shape),
            velocity + _VELOCITY_NOISE * rng.standard_normal(velocity.shape),
            torques[:-1] + self._offsets + self._noise.take(count),
        ]
        stamps = time + _STAMP_DELAY + rng.uniform(-_STAMP_JITTER, _STAMP_JITTER, count)
        in_burst = np.convolve(rng.random(count) < _BURSTS, np.ones(_BURST_LENGTH))[:count] > 0
        return Log(stamps, self._names, np.hstack(values)).rows(~in_burst & (rng.random(count) > _DROPPED))
