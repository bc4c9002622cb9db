"""From a wheeled robot's raw log to readings on an even grid, and the windows that predict them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Evidence
from qoed_core.dynamics.mujoco_model import joined_evidence
from qoed_core.dynamics.mujoco_windows import LONGEST_GAP, Signal, Window, even_edges, spans, window_cells
from qoed_core.errors import QoedError
from qoed_core.logs.log import Log

SIDES = ("left", "right")
COMMANDS = tuple(f"{side}_wheel/command" for side in SIDES)
MOTION = (*(f"{side}_wheel/velocity" for side in SIDES), "imu/yaw_rate")
POSE = ("pose/x", "pose/y", "pose/yaw")
FEEDBACK = tuple(f"{side}_wheel/{signal}" for signal in ("current", "duty") for side in SIDES)

LEAD_IN = 6  # readings before each window, in which the tyres and the speed loops take up their load
_WINDOW = 20  # readings
_SKIPPED = 3  # readings at the start of a stretch, which depend on commands from before it
_POSE_BLUR = 0.03  # s on each side of an edge, over which the position is averaged
_SHORTEST_STRETCH = 1.0  # s


def from_steady(speeds: Array, commands: Array, substeps: int, skipped: int = 0) -> Window:
    """A window with no past: the wheels are taken to have been turning at `speeds` (2,) until `commands` (S, 2)."""
    waiting = np.full((LEAD_IN * substeps, 2), np.nan)
    return Window(np.append(speeds, [np.nan] * 3), np.vstack([waiting, commands]), LEAD_IN + skipped)


def displacement(first: Array, last: Array) -> complex:
    """From one (x, y, yaw) to another, as forward + i · left in the frame of the first."""
    return complex(complex(*(last - first)[:2]) * np.exp(-1j * first[2]))


class DriveLog:
    """A stretch lasts while commands, wheel speeds and gyro all come. Other signals may drop out within it.

    An external pose counts only through its motion in the robot's own frame, so a jump spoils a reading or two and
    drift spoils none. A pose that repeats the one before is stale, and is left out.
    """

    def __init__(self, log: Log, names: Sequence[str]) -> None:
        self._signals = {name: Signal.of(log, name) for name in names if name not in POSE}
        self._needed = [self._signals[name] for name in (*COMMANDS, *MOTION)]
        self._direct = [signal for name, signal in self._signals.items() if name not in COMMANDS]
        self._poses = log.complete_rows(POSE) if POSE[0] in names else None
        self._pose: list[Signal] = []
        if self._poses is not None:
            fresh = self._poses.rows(np.diff(self._poses.values, axis=0, prepend=np.nan).astype(bool).max(axis=1))
            x, y, yaw = fresh.values.T
            self._pose = [Signal(fresh.time, values) for values in (x, y, np.unwrap(yaw))]

    def evidence(self, step: float, substeps: int) -> Evidence[Sequence[Window]]:
        times, measured, windows = [], [], []
        for edges in even_edges(self._needed, step, _SKIPPED):
            times.append(edges[_SKIPPED + 1 :] - step / 2)
            rows = [signal.means(edges[_SKIPPED:]) for signal in self._direct]
            rows[len(MOTION) : len(MOTION)] = self._body_speeds(edges[_SKIPPED:])
            measured.append(np.array(rows))
            commands, states = self._commands(edges, substeps), self._states(edges)
            for first, last in window_cells(edges, step, _SKIPPED, _WINDOW):
                if first < LEAD_IN:
                    windows.append(from_steady(states[0, :2], commands[: last * substeps], substeps, first))
                else:
                    begin = first - LEAD_IN
                    windows.append(Window(states[begin], commands[begin * substeps : last * substeps], LEAD_IN))
        return joined_evidence(times, measured, len(self._direct) + 2 * bool(self._pose), windows)

    def pieces(self, seconds: float) -> Iterator[tuple[float, float]]:
        """The stretches, cut into parts of at most this length."""
        for first, last in spans(self._needed):
            yield from itertools.pairwise([*np.arange(first, last - 1e-6, seconds).tolist(), last + 1e-6])

    def window(self, edges: Array, substeps: int) -> Window:
        """From the commands and the first wheel speeds alone."""
        return from_steady(self._states(edges[:1])[0, :2], self._commands(edges, substeps), substeps)

    def raw(self, first: float, last: float, step: float) -> tuple[Array, Array]:
        """Times (n,) with first ≤ time < last, and each channel's samples at them (C, n), or NaN.

        A pose has no speed of its own, so that is taken over each `step`.
        """
        edges = np.arange(first, last, step)
        signals = list(self._direct)
        signals[len(MOTION) : len(MOTION)] = (Signal(edges[1:] - step / 2, row) for row in self._body_speeds(edges))
        inside = [slice(*np.searchsorted(signal.time, [first, last])) for signal in signals]
        time = np.unique(np.concatenate([signal.time[part] for signal, part in zip(signals, inside, strict=True)]))
        samples = np.full((len(signals), len(time)), np.nan)
        for row, signal, part in zip(samples, signals, inside, strict=True):
            row[np.searchsorted(time, signal.time[part])] = signal.values[part]
        return time, samples

    def travel(self, first: float, last: float) -> tuple[float, float, complex] | None:
        """The times of the first and last raw pose in this part, and the displacement; None if they miss its ends."""
        if self._poses is None:
            return None
        inside = self._poses.between(first - 1e-6, last)
        if not len(inside) or max(inside.time[0] - first, last - inside.time[-1]) > LONGEST_GAP:
            return None
        return float(inside.time[0]), float(inside.time[-1]), displacement(inside.values[0], inside.values[-1])

    def _commands(self, edges: Array, substeps: int) -> Array:
        return np.stack([self._signals[name].held(edges, substeps) for name in COMMANDS], axis=1)

    def _states(self, edges: Array) -> Array:
        """Wheel speeds, yaw rate and duty cycles at each edge, with NaN for a duty cycle that is not known."""
        missing = Signal(edges[:0], edges[:0])
        return np.stack([self._signals.get(name, missing).at(edges) for name in (*MOTION, *FEEDBACK[2:])], axis=1)

    def _body_speeds(self, edges: Array) -> list[Array]:
        if not self._pose:
            return []
        x, y, yaw = self._pose
        near = (edges[:, None] + [-_POSE_BLUR, _POSE_BLUR]).ravel()
        speeds = np.diff(x.means(near)[::2] + 1j * y.means(near)[::2]) * np.exp(-1j * yaw.means(edges)) / np.diff(edges)
        return [speeds.real, speeds.imag]


def check_drive_log(log: Log, names: Sequence[str]) -> None:
    """Refuse what no fit could make sense of, and name the cause."""
    drive = DriveLog(log, names)
    if not any(last - first >= _SHORTEST_STRETCH for first, last in drive.pieces(np.finfo(float).max)):
        raise QoedError(
            f"{log.source} has no stretch of {_SHORTEST_STRETCH:g} s with all of {', '.join((*COMMANDS, *MOTION))}. "
            f"Each needs a sample at least every {LONGEST_GAP} s, and time must be in seconds."
        )
    time = Signal.of(log, MOTION[0]).time
    table = np.stack([Signal.of(log, name).at(time) for name in (*COMMANDS, *MOTION)])
    table = table[:, np.isfinite(table).all(axis=0)]
    left_command, right_command, left, right, yaw_rate = table
    pairs = (
        (left_command, left, f"{MOTION[0]} runs against its command. Both must be positive forwards."),
        (right_command, right, f"{MOTION[1]} runs against its command. Both must be positive forwards."),
        (right - left, yaw_rate, f"{MOTION[2]} runs against the wheels. It must be positive in a left turn."),
    )
    for cause, effect, message in pairs:
        moving = np.abs(cause) > 1
        if moving.sum() > 20 and np.mean(cause[moving] * effect[moving] < 0) > 0.8:
            raise QoedError(f"{log.source}: {message} Check its sign, and that left and right are not swapped.")
