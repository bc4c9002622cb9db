"""The one seam between a robot's physics and the algorithms.

A dynamics model maps parameters φ (p) to what C sensor channels read at T instants, y(φ), with sensitivities
J = ∂y/∂φ. Whitened by one noise model R, they give the estimator's cost ½ ‖y − y(φ)‖²_R⁻¹ and the planner's
Fisher matrix F = Jᵀ R⁻¹ J. Arrays put the channel before time: readings are (..., C, T).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from qoed_core.arrays import Array, Indices
from qoed_core.logs.log import Log
from qoed_core.parameters.space import ParameterSpace

Inputs = TypeVar("Inputs")
Commands = TypeVar("Commands")


@dataclass(frozen=True)
class Channel:
    """A signal that the model predicts."""

    name: str
    unit: str


@dataclass(frozen=True)
class Evidence(Generic[Inputs]):
    """A log, made ready for one model. It may be empty.

    Attributes:
        time: (T,), one model `step` apart within a stretch.
        measured: (C, T), with NaN where a sensor dropped out.
        starts: the index at which each stretch begins. Noise is correlated within a stretch only.
        inputs: what the model needs to predict `measured`.
    """

    time: Array
    measured: Array
    starts: Indices
    inputs: Inputs


@dataclass(frozen=True)
class Response:
    """Readings (..., C, T) and, where asked for, their sensitivities (..., C, T, p)."""

    readings: Array
    sensitivities: Array | None = None

    @property
    def jacobian(self) -> Array:
        """The sensitivities, for a caller that asked for them."""
        assert self.sensitivities is not None
        return self.sensitivities


@dataclass(frozen=True)
class Comparison:
    """Raw measurements (C, n) at their own times (n,), beside what the model makes of them.

    Attributes:
        measured: NaN where a channel has no sample at that time.
        misses: the errors of any further predictions, such as where a robot is after two seconds.
    """

    time: Array
    measured: Array
    predicted: Array
    misses: Mapping[Channel, Array] = field(default_factory=dict)


class DynamicsModel(ABC, Generic[Inputs, Commands]):
    """What the sensors should read, for any values of the free parameters in `space`.

    Attributes:
        signals: the log columns that the model needs.
        optional_signals: further columns that it can use; see `Robot.for_signals`.
        channels: the signals that it predicts.
        step: seconds between readings.
    """

    space: ParameterSpace
    signals: tuple[str, ...]
    optional_signals: tuple[str, ...] = ()
    channels: tuple[Channel, ...]
    step: float

    @abstractmethod
    def prepare(self, log: Log) -> Evidence[Inputs]:
        """Do the work on a log that does not depend on the parameters."""

    @abstractmethod
    def predict(self, evidence: Evidence[Inputs], values: Array, *, sensitivities: bool = False) -> Response:
        """What should the sensors have read during this recording, for each of the vectors `values` (..., p)?"""

    @abstractmethod
    def simulate(self, commands: Commands, values: Array, *, sensitivities: bool = False) -> Response:
        """What would they read under each of a batch of commands, controller included, for `values` (p,)?"""

    def other_starts(self, evidence: Evidence[Inputs], values: Array) -> Array:
        """Values (k, p) worth trying where a fit is poor, because no gradient at `values` leads to them."""
        return np.empty((0, len(values)))

    def symmetries(self, values: Array) -> Array:
        """Directions (k, p) in which the parameters can move from `values` with no effect on any reading."""
        return np.empty((0, len(values)))

    def visible_part(self, values: Array) -> Array:
        """The projection (p, p) that takes the `symmetries` out of a change in the parameters.

        A linearisation from other values, or a finite difference, leaves a little along them, which is no information.
        """
        scale = self.space.prior_std
        axes = np.linalg.qr((self.symmetries(values) / scale).T)[0]
        return np.eye(len(scale)) - scale[:, None] * axes @ axes.T / scale

    def model_error(self, roughness: float) -> Array:
        """The spread (p,) by which what the model leaves out shifts each fitted value, however long the recording.

        Args:
            roughness: what the fit leaves, in multiples of the stated noise.
        """
        return np.zeros(len(self.space))

    def remembering(self) -> DynamicsModel[Inputs, Commands]:
        """The model for one estimator's own use, which may keep costly work from one prediction for the next."""
        return self

    def compare(self, log: Log, values: Array) -> Comparison:
        """Predictions beside the measurements. A model that filters in `prepare` overrides this to use raw ones."""
        evidence = self.prepare(log)
        return Comparison(evidence.time, evidence.measured, self.predict(evidence, values).readings)

    def check(self, log: Log) -> None:
        """Raise a `QoedError` that names the cause if this recording cannot be what the model takes it for."""
        log.columns(self.signals)
