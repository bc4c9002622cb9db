"""From a wheeled robot's raw log to readings on an even grid."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Evidence
from qoed_core.dynamics.mujoco_model import Window
from qoed_core.logs.log import Log

SIDES = ("left", "right")
COMMANDS = tuple(f"{side}_wheel/command" for side in SIDES)
MOTION = (*(f"{side}_wheel/velocity" for side in SIDES), "imu/yaw_rate")
POSE = ("pose/x", "pose/y", "pose/yaw")
FEEDBACK = tuple(f"{side}_wheel/{signal}" for signal in ("current", "duty") for side in SIDES)


def cut_windows(log: Log, signals: Sequence[str], step: float, substeps: int) -> Evidence[Sequence[Window]]:
    def at(name: str, times: Array) -> Array:
        own = log.complete_rows([name])
        return np.interp(times, own.time, own.values[:, 0])

    count = len(signals) - 2 - (POSE[0] in signals)
    if len(log) < 2 or log.time[-1] - log.time[0] < 5 * step:
        return Evidence(np.empty(0), np.empty((count, 0)), np.empty(0, int), [])
    edges = step * np.arange(np.ceil(log.time[0] / step), np.floor(log.time[-1] / step) + 1)
    fine = (edges[:-1, None] + step * (np.arange(substeps) + 0.5) / substeps).ravel()
    rows = [at(name, fine).reshape(-1, substeps).mean(axis=1) for name in signals[2:] if name not in POSE]
    if POSE[0] in signals:
        own = log.complete_rows(POSE)
        yaw = np.interp(edges[1:] - step / 2, own.time, np.unwrap(own.values[:, 2]))
        body = np.diff(at(POSE[0], edges) + 1j * at(POSE[1], edges)) * np.exp(-1j * yaw) / step
        rows[3:3] = body.real, body.imag
    commands = np.stack([at(name, fine) for name in COMMANDS], axis=1)
    states = np.pad(np.stack([at(name, edges) for name in MOTION], 1), [(0, 0), (0, 2)], constant_values=np.nan)
    windows = [
        Window(states[first - 3], commands[(first - 3) * substeps : last * substeps], 3)
        for first, last in itertools.pairwise([*range(3, len(edges) - 1, 15), len(edges) - 1])
    ]
    return Evidence(edges[4:] - step / 2, np.array(rows)[:, 3:], np.zeros(1, int), windows)
