"""An arm's recorded positions, velocities and torques, made fit for inverse dynamics.

Logs here hold the J positions, then the J velocities, then the J torques.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qoed_core.arrays import Array, Indices, Mask
from qoed_core.dynamics.friction import friction_shapes
from qoed_core.dynamics.smoothing import MAD_TO_STD, above_noise, cell_means, low_pass, without_spikes
from qoed_core.errors import QoedError
from qoed_core.logs.log import Log

FINE_STEP = 0.005  # s
SLOWEST_RATE = 20.0  # Hz
_FIT_CUTOFF = 8.0  # Hz
_EDGE_STEPS = 15  # at each end of a stretch, where the filter has nothing to go on
_SHORTEST_STRETCH = 0.25  # s
_LONGEST_REST = 1.0  # s
_SAME_POSE = 2e-3  # rad


@dataclass(frozen=True)
class JointStates:
    """Arrays of one shape, (J, ...). Time is the last axis. The last three are the `friction_shapes`."""

    position: Array
    velocity: Array
    acceleration: Array
    sliding: Array
    creeping: Array
    lagging: Array

    @classmethod
    def of(cls, position: Array, velocity: Array, acceleration: Array) -> JointStates:
        return cls(position, velocity, acceleration, *friction_shapes(position, velocity))

    def stacked(self) -> Array:
        return np.stack(list(vars(self).values()))

    def flattened(self) -> JointStates:
        """As (J, n)."""
        return JointStates(*(part.reshape(len(part), -1) for part in vars(self).values()))


def smooth_stretches(log: Log, cutoff: float) -> Iterator[tuple[Log, Array, JointStates, Array]]:
    """Each usable stretch with its fine time grid, states and torques (J, n), all through the same low-pass filter."""
    for stretch in log.stretches():
        if stretch.time[-1] - stretch.time[0] < _SHORTEST_STRETCH:
            continue
        time, cells = cell_means(stretch.time, without_spikes(stretch.values), FINE_STEP)
        position, velocity, torque = np.split(low_pass(cells, FINE_STEP, cutoff), 3, axis=1)
        acceleration = np.gradient(velocity, FINE_STEP, axis=0)

        # What lies just above the cutoff is nearly all noise, and the same density is taken to lie below it.
        above = low_pass(np.split(cells, 3, axis=1)[1], FINE_STEP, 2 * cutoff) - velocity
        noise = 2 * MAD_TO_STD * np.median(np.abs(above), axis=0)
        window = round(0.5 / FINE_STEP)
        velocity = above_noise(velocity, noise, window)
        acceleration = above_noise(acceleration, noise * 2 * np.pi * cutoff / np.sqrt(3), window)
        shapes = [low_pass(shape.T, FINE_STEP, cutoff) for shape in friction_shapes(position.T, velocity.T)]
        inner = slice(_EDGE_STEPS, -_EDGE_STEPS)
        states = JointStates(*(part[inner].T for part in (position, velocity, acceleration, *shapes)))
        yield stretch, time[inner], states, torque[inner].T


def fit_samples(log: Log, step: float) -> tuple[Array, Indices, JointStates, Array]:
    """Times `step` apart, the index at which each stretch starts, states and torques."""
    every, joints = round(step / FINE_STEP), len(log.names) // 3
    times, parts, stretch_numbers = [np.empty(0)], [np.empty((7, joints, 0))], [np.empty(0)]
    for number, (_, time, states, torque) in enumerate(smooth_stretches(log, _FIT_CUTOFF)):
        times.append(time[::every])
        parts.append(np.concatenate([states.stacked(), torque[None]])[..., ::every])
        stretch_numbers.append(np.full(len(times[-1]), number))
    samples = np.concatenate(parts, axis=-1)
    kept = _before_rest_repeats(samples[0].T, round(_LONGEST_REST / step))
    starts = np.flatnonzero(np.diff(np.concatenate(stretch_numbers)[kept], prepend=-1))
    return np.concatenate(times)[kept], starts, JointStates(*samples[:-1, :, kept]), samples[-1][:, kept]


def _before_rest_repeats(poses: Array, longest: int) -> Mask:
    """Holding one pose repeats one model error, so only the first `longest` samples of a rest are evidence."""
    kept, arrival = np.empty(len(poses), dtype=bool), 0
    for index, pose in enumerate(poses):
        if np.abs(pose - poses[arrival]).max() > _SAME_POSE:
            arrival = index
        kept[index] = index - arrival < longest
    return kept


def check_joint_log(log: Log, signals: Sequence[str]) -> None:
    """Refuse a log that is too slow, in degrees, without torques, or whose velocities contradict its positions."""
    for name, column in zip(signals, log.columns(signals).T, strict=True):
        if not np.isfinite(column).any():
            raise QoedError(f"{log.source}: column {name} holds no numbers.")
    log = log.complete_rows(signals)
    if len(log) > 1 and (rate := 1 / np.median(np.diff(log.time))) < 0.99 * SLOWEST_RATE:
        raise QoedError(
            f"{log.source}: complete rows come at {rate:.3g} Hz, and at least {SLOWEST_RATE:.0f} Hz is needed. "
            "Is the column time in seconds?"
        )
    smoothed = [(states, torque) for _, _, states, torque in smooth_stretches(log, 2.0)]
    if not smoothed:
        raise QoedError(f"{log.source} is too short: it needs {_SHORTEST_STRETCH} s of complete rows without a gap.")
    position = np.hstack([states.position for states, _ in smoothed])
    velocity = np.hstack([states.velocity for states, _ in smoothed])
    slope = np.hstack([np.gradient(states.position, FINE_STEP, axis=1) for states, _ in smoothed])
    for joint, efforts in enumerate(np.split(log.values, 3, axis=1)[2].T):
        angle, speed, effort = signals[joint :: len(position)]
        if (largest := np.quantile(np.abs(position[joint]), 0.99)) > 4 * np.pi:
            raise QoedError(f"{log.source}: column {angle} reaches {largest:.4g}. Give radians, not degrees.")
        size = max(np.std(slope[joint]), np.std(velocity[joint]))
        if np.std(slope[joint] - velocity[joint]) > 0.02 + 0.3 * size:
            raise QoedError(
                f"{log.source}: column {speed} is not the rate of {angle}. Give rad and rad/s, and time in seconds."
            )
        if size > 0.05 and np.ptp(efforts) == 0:
            raise QoedError(f"{log.source}: column {effort} stays at {efforts[0]:g} as the joint moves. Log torques.")
