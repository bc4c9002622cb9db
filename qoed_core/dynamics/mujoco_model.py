"""Any MJCF model as a dynamics model.

A log is cut into short windows. Each is rolled out from the state measured a little before it begins, and those first
readings are dropped: by then the contacts have settled, and the noise in the start state has faded. Sensitivities are
forward differences of whole windows, J_i = (y(φ + h σ_i e_i) − y(φ)) / (h σ_i), with σ the prior spreads.
"""

from __future__ import annotations

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Channel, DynamicsModel, Evidence, Response
from qoed_core.dynamics.mujoco_batch import Binding, Named, Simulations
from qoed_core.dynamics.mujoco_windows import Signal, Window, even_edges, window_cells
from qoed_core.errors import UnknownName
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace

Commands = TypeVar("Commands")

DIFFERENCE_STEP = 0.01  # h
# Prior spreads that a parameter may move before a remembered window is rolled out again, and linearised again.
_LINEAR_WITHIN, _STALE_AFTER = 0.1, 0.8
MOST_SIMULATIONS = 512  # in one batch, which bounds the memory
_SPARE_WINDOWS = 64


@dataclass
class _Seen:
    """A window's latest readings and sensitivities, and the values that each was found at."""

    read_at: Array
    readings: Array
    linearised_at: Array
    slopes: Array

    def readings_at(self, values: Array) -> Array:
        return self.readings + self.slopes @ shift if (shift := values - self.read_at).any() else self.readings


class WindowedModel(DynamicsModel[Sequence[Window], Commands]):
    """The part that all MuJoCo models share. A subclass says how to start, drive and read a rollout.

    Attributes:
        substeps: physics steps a reading.
    """

    def __init__(
        self, xml: str, space: ParameterSpace, bindings: Sequence[Binding], step: float, timestep: float | None = None
    ) -> None:
        """`step` is the time between readings, and `timestep` replaces the MJCF's own."""
        self.space, self.step = space, step
        self.simulations = Simulations(xml, bindings, timestep)
        self.substeps = round(step / self.simulations.model.opt.timestep)
        self._seen: dict[object, _Seen] | None = None

    @abstractmethod
    def read(self, named: Named, start: Array, controls: Array) -> Array:
        """The readings (N, C, T) of N rollouts, from their starts (N, ...) and controls (N, T · substeps, U)."""

    def remembering(self) -> WindowedModel[Commands]:
        model = copy.copy(self)
        model._seen = {}
        return model

    def predict(self, evidence: Evidence[Sequence[Window]], values: Array, *, sensitivities: bool = False) -> Response:
        windows, flat = evidence.inputs, values.reshape(-1, len(self.space))
        shape = (*values.shape[:-1], len(self.channels), len(evidence.time))
        if not windows:
            return Response(np.empty(shape), np.empty((*shape, len(self.space))) if sensitivities else None)
        if len(flat) > 1 and not sensitivities:
            return Response(np.concatenate(self._readings(windows, flat), axis=-1).reshape(shape))
        readings, slopes = [], []
        for vector in flat:
            found = self._look_up(windows, vector, sensitivities, {} if self._seen is None else self._seen)
            readings.append(np.concatenate([each.readings_at(vector) for each in found], axis=1))
            if sensitivities:
                slopes.append(np.concatenate([each.slopes for each in found], axis=1) @ self.visible_part(vector))
        return Response(np.reshape(readings, shape), np.reshape(slopes, (*shape, -1)) if sensitivities else None)

    def respond(self, windows: Sequence[Window], values: Array, sensitivities: bool) -> Response:
        """Windows of one length as a batch, (B, C, T), for `values` (p,)."""
        found = self._look_up(windows, values, sensitivities, {})
        slopes = np.array([each.slopes for each in found]) @ self.visible_part(values) if sensitivities else None
        return Response(np.array([each.readings for each in found]), slopes)

    def named(self, values: Array) -> Named:
        """(N, p) -> every parameter by name, with none under its physical limit."""
        completed = self.space.complete(np.maximum(values, self.space.lower))
        return dict(zip(self.space.positions, completed.T, strict=True))

    def _look_up(
        self, windows: Sequence[Window], values: Array, sensitivities: bool, seen: dict[object, _Seen]
    ) -> list[_Seen]:
        """Readings and sensitivities from near `values`. Only what `seen` lacks is rolled out."""
        never, values = np.full(len(values), np.inf), values.copy()
        found = [seen.pop(window.key, _Seen(never, never, never, never)) for window in windows]
        seen.update((window.key, each) for window, each in zip(windows, found, strict=True))
        for key in list(seen)[: -2 * len(windows) - _SPARE_WINDOWS]:
            del seen[key]
        scale, steps = self.space.prior_std, DIFFERENCE_STEP * self.space.prior_std
        moved = np.array(
            [np.abs([each.read_at - values, each.linearised_at - values] / scale).max(1) for each in found]
        )
        stale = moved[:, 1] > _STALE_AFTER
        unread = np.flatnonzero(moved[:, 0] > np.where(stale, 0, _LINEAR_WITHIN)).tolist()
        for index, part in zip(unread, self._readings([windows[i] for i in unread], values[None]), strict=True):
            found[index].read_at, found[index].readings = values, part[0]
        wanted = np.flatnonzero(stale & sensitivities).tolist()
        nudged = self._readings([windows[i] for i in wanted], np.maximum(values, self.space.lower) + np.diag(steps))
        for index, part in zip(wanted, nudged, strict=True):
            found[index].linearised_at = values
            found[index].slopes = np.moveaxis(part - found[index].readings, 0, -1) / steps
        return found

    def _readings(self, windows: Sequence[Window], values: Array) -> list[Array]:
        """(B, C, T) for each window, under each of `values` (B, p)."""
        if not windows:
            return []
        lengths = np.array([len(window.controls) for window in windows])
        starts = np.array([window.start for window in windows])
        controls = np.array(
            [np.pad(w.controls, [(0, lengths.max() - len(w.controls)), (0, 0)], "edge") for w in windows]
        )
        # Short windows share a batch with longer ones only where that costs less than a batch of their own.
        order = np.argsort(lengths, kind="stable")
        cuts = np.flatnonzero(np.diff(lengths[order]) * (len(values) > 1)) + 1
        results: dict[int, Array] = {}
        for alike in np.split(order, cuts):
            pairs, parts = np.arange(len(alike) * len(values)), []
            for chunk in np.array_split(pairs, -(-len(pairs) // MOST_SIMULATIONS)):
                which, vector = alike[chunk // len(values)], chunk % len(values)
                parts.append(
                    self.read(self.named(values[vector]), starts[which], controls[which, : lengths[alike[-1]]])
                )
            for index, part in zip(alike, np.split(np.concatenate(parts), len(alike)), strict=True):
                results[index] = part[..., windows[index].dropped : lengths[index] // self.substeps]
        return [results[index] for index in range(len(windows))]


@dataclass(frozen=True)
class Controls:
    """
    Attributes:
        controls: (B, T, nu), each held for one `step`.
        start: (B, 2 K), the positions and then the velocities of the observed coordinates.
    """

    controls: Array
    start: Array


class MujocoModel(WindowedModel[Controls]):
    """A model whose controls are logged as `<actuator>/command`, and which predicts `<coordinate>/velocity`.

    Args:
        observed: the coordinates that have a `/position` and a `/velocity` in the log. Each is a hinge or slide joint,
            or `<joint>_x`, `_y` or `_z` of a free joint. All others start each window at rest, as the MJCF has them.
        window, settling: the readings in a window, and those dropped before it.
    """

    def __init__(
        self,
        xml: str,
        space: ParameterSpace,
        bindings: Sequence[Binding],
        observed: Sequence[str],
        step: float,
        window: int = 10,
        settling: int = 2,
    ) -> None:
        super().__init__(xml, space, bindings, step)
        model, self._window, self._settling = self.simulations.model, window, settling
        coordinates = _coordinates(model)
        for name in observed:
            if name not in coordinates:
                raise UnknownName("coordinate", name, coordinates)
        self._qpos, self._qvel = np.array([coordinates[name][:2] for name in observed]).T
        self.channels = tuple(Channel(f"{name}/velocity", coordinates[name][2]) for name in observed)
        self.signals = (
            *(f"{model.actuator(index).name}/command" for index in range(model.nu)),
            *(f"{name}/{signal}" for signal in ("position", "velocity") for name in observed),
        )

    def prepare(self, log: Log) -> Evidence[Sequence[Window]]:
        signals, count = [Signal.of(log, name) for name in self.signals], len(self.channels)
        commands, states, settling = signals[: -2 * count], signals[-2 * count :], self._settling
        times, measured, windows = [], [], []
        for edges in even_edges(signals, self.step, settling):
            times.append(edges[settling + 1 :] - self.step / 2)
            measured.append(np.array([signal.means(edges[settling:]) for signal in states[count:]]))
            starts = np.array([signal.at(edges) for signal in states]).T
            controls = np.reshape(
                [each.held(edges, self.substeps) for each in commands], (-1, (len(edges) - 1) * self.substeps)
            ).T
            for first, last in window_cells(edges, self.step, settling, self._window):
                rows = slice((first - settling) * self.substeps, last * self.substeps)
                windows.append(Window(starts[first - settling], controls[rows], settling))
        return joined_evidence(times, measured, count, windows)

    def simulate(self, commands: Controls, values: Array, *, sensitivities: bool = False) -> Response:
        controls = np.repeat(commands.controls, self.substeps, axis=1)
        windows = [Window(*pair) for pair in zip(commands.start, controls, strict=True)]
        return self.respond(windows, values, sensitivities)

    def read(self, named: Named, start: Array, controls: Array) -> Array:
        model = self.simulations.model
        qpos, qvel = np.tile(model.qpos0, (len(start), 1)), np.zeros((len(start), model.nv))
        qpos[:, self._qpos], qvel[:, self._qvel] = np.split(start, 2, axis=1)
        after = self.simulations.rollout(named, qpos, qvel, controls, ["qvel"])["qvel"]
        rates = np.concatenate([qvel[:, None], after], axis=1)[..., self._qvel]
        means = 0.5 * (rates[:, 1:] + rates[:, :-1])
        return means.reshape(len(start), -1, self.substeps, len(self._qvel)).mean(axis=2).swapaxes(1, 2)


def joined_evidence(
    times: Sequence[Array], measured: Sequence[Array], channels: int, windows: Sequence[Window]
) -> Evidence[Sequence[Window]]:
    """One stretch after another. There may be none."""
    starts = np.cumsum([0, *map(len, times)])[:-1]
    return Evidence(np.hstack([np.empty(0), *times]), np.hstack([np.empty((channels, 0)), *measured]), starts, windows)


def _coordinates(model: mujoco.MjModel) -> dict[str, tuple[int, int, str]]:
    """Each one's place in qpos and in qvel, and the unit of its velocity."""
    found: dict[str, tuple[int, int, str]] = {}
    for joint in map(model.joint, range(model.njnt)):
        kind, qpos, qvel = int(joint.type[0]), int(joint.qposadr[0]), int(joint.dofadr[0])
        if kind == mujoco.mjtJoint.mjJNT_FREE:
            found |= {f"{joint.name}_{axis}": (qpos + i, qvel + i, "m/s") for i, axis in enumerate("xyz")}
        elif kind != mujoco.mjtJoint.mjJNT_BALL:
            found[joint.name] = qpos, qvel, "m/s" if kind == mujoco.mjtJoint.mjJNT_SLIDE else "rad/s"
    return found
