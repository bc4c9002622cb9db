"""Any MJCF model as a dynamics model.

A log is cut into short windows. Each is rolled out from the state measured a little before it begins, and those first
readings are dropped: by then the contacts have settled, and the noise in the start state has faded. Sensitivities are
forward differences of whole windows, J_i = (y(φ + h σ_i e_i) − y(φ)) / (h σ_i), with σ the prior spreads.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import DynamicsModel, Evidence, Response
from qoed_core.dynamics.mujoco_batch import Binding, Named, Simulations
from qoed_core.parameters.space import ParameterSpace

Commands = TypeVar("Commands")

DIFFERENCE_STEP = 0.02  # h
_MOST_SIMULATIONS = 1024  # in one batch, which bounds the memory


@dataclass(frozen=True)
class Window:
    """
    Attributes:
        start: what was measured as the rollout begins.
        controls: (S, U), one row a physics step.
        dropped: how many readings come before the window proper.
    """

    start: Array
    controls: Array
    dropped: int = 0

    @property
    def key(self) -> bytes:
        return self.start.tobytes() + self.controls.tobytes()


class WindowedModel(DynamicsModel[Sequence[Window], Commands]):
    """The part that all MuJoCo models share. A subclass says how to start, drive and read a rollout.

    Attributes:
        substeps: physics steps a reading.
    """

    def __init__(self, xml: str, space: ParameterSpace, bindings: Sequence[Binding], step: float) -> None:
        self.space, self.step = space, step
        self.simulations = Simulations(xml, bindings)
        self.substeps = round(step / self.simulations.model.opt.timestep)

    @abstractmethod
    def read(self, named: Named, start: Array, controls: Array) -> Array:
        """The readings (N, C, T) of N rollouts, from their starts (N, ...) and controls (N, T · substeps, U)."""

    def predict(self, evidence: Evidence[Sequence[Window]], values: Array, *, sensitivities: bool = False) -> Response:
        windows, flat = evidence.inputs, values.reshape(-1, len(self.space))
        shape = (*values.shape[:-1], len(self.channels), len(evidence.time))
        if not windows:
            return Response(np.empty(shape), np.empty((*shape, len(self.space))) if sensitivities else None)
        readings = self._readings(windows, flat)
        joined = np.concatenate(readings, axis=-1).reshape(shape)
        if not sensitivities:
            return Response(joined)
        slopes = [
            np.concatenate(self._slopes(windows, each, [part[index] for part in readings]), axis=1)
            for index, each in enumerate(flat)
        ]
        return Response(joined, np.reshape(slopes, (*shape, -1)))

    def respond(self, windows: Sequence[Window], values: Array, sensitivities: bool) -> Response:
        """Windows of one length as a batch, (B, C, T), for `values` (p,)."""
        readings = [part[0] for part in self._readings(windows, values[np.newaxis])]
        return Response(
            np.array(readings), np.array(self._slopes(windows, values, readings)) if sensitivities else None
        )

    def _slopes(self, windows: Sequence[Window], values: Array, readings: Sequence[Array]) -> list[Array]:
        """(C, T, p) for each window, given its readings at `values`."""
        steps = DIFFERENCE_STEP * self.space.prior_std
        nudged = self._readings(windows, values + np.diag(steps))
        return [np.moveaxis(part - base, 0, -1) / steps for part, base in zip(nudged, readings, strict=True)]

    def _readings(self, windows: Sequence[Window], values: Array) -> list[Array]:
        """(B, C, T) for each window, under each of `values` (B, p)."""
        completed = self.space.complete(np.clip(values, self.space.lower, np.inf))
        results: dict[int, Array] = {}
        for length in {len(window.controls) for window in windows}:
            alike = [index for index, window in enumerate(windows) if len(window.controls) == length]
            starts = np.array([windows[index].start for index in alike])
            controls = np.array([windows[index].controls for index in alike])
            pairs = np.arange(len(alike) * len(values))
            parts = []
            for chunk in np.array_split(pairs, -(-len(pairs) // _MOST_SIMULATIONS)):
                which, vector = np.divmod(chunk, len(values))
                named = dict(zip(self.space.positions, completed[vector].T, strict=True))
                parts.append(self.read(named, starts[which], controls[which]))
            for index, part in zip(alike, np.split(np.concatenate(parts), len(alike)), strict=True):
                results[index] = part[..., windows[index].dropped :]
        return [results[index] for index in range(len(windows))]
