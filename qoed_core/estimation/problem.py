"""The cost that both estimators minimise."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qoed_core.arrays import Array, Mask
from qoed_core.dynamics.interface import DynamicsModel, Evidence, Response
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.dynamics.smoothing import MAD_TO_STD
from qoed_core.estimation.belief import Belief
from qoed_core.parameters.physical import nearest_physical

OUTLIER_DEVIATIONS = 4.5


class LinearSolution(NamedTuple):
    """The cost before the step, and the Gaussian after it. The covariance is the root times its transpose."""

    cost: float
    precision: Array
    covariance_root: Array
    step: Array


class Problem:
    """cost(φ) = ‖w ∘ R^(−1/2) (y − y(φ))‖² + (φ − φ₀)ᵀ Σ₀⁻¹ (φ − φ₀), around one point.

    φ₀ and Σ₀ are the `anchor`, which must not have seen this evidence. The weights w are near one for ordinary samples
    and near zero for those that are outliers at `values`.

    Attributes:
        seen: (C, T), false where a sensor dropped out or the model failed. Errors and sensitivities are zero there.
        errors: y − y(values), (C, T), and `sensitivities` (C, T, p), both as the sensors give them.
        white_errors, white_sensitivities: the same after whitening, without outliers' values or the weights.
    """

    def __init__(
        self,
        model: DynamicsModel[Any, Any],
        evidence: Evidence[Any],
        anchor: Belief,
        noise: NoiseModel,
        values: Array,
        response: Response | None = None,
    ) -> None:
        self.model, self.evidence, self.anchor, self.noise, self.values = model, evidence, anchor, noise, values
        self._response = response or model.predict(evidence, values, sensitivities=True)
        self.errors, self.sensitivities = evidence.measured - self._response.readings, self._response.jacobian
        self.seen: Mask = np.isfinite(self.errors + self.sensitivities.sum(axis=-1))
        if not self.seen.all():
            self.errors = np.where(self.seen, self.errors, 0)
            self.sensitivities = np.where(self.seen[..., None], self.sensitivities, 0)
        # Whitening would smear an outlier over its neighbours, so it is replaced by the prediction first.
        plain_weights = self._inliers(self.errors / noise.std[:, None])
        self._cleaned = self._response.readings + np.square(plain_weights) * self.errors
        self.white_errors = self.whiten(np.square(plain_weights) * self.errors)
        self.white_sensitivities = noise.whiten(self.sensitivities, evidence.starts)
        self.weights = self._inliers(self.white_errors) * plain_weights

        scale = model.space.prior_std
        self._anchor_root = np.linalg.inv(np.linalg.cholesky(anchor.covariance / np.outer(scale, scale))) / scale
        solution = self.solve(self.weights[..., None] * self.white_sensitivities, self.weights * self.white_errors)
        self.cost, self.precision, self.covariance_root = solution.cost, solution.precision, solution.covariance_root
        self.covariance: Array = self.covariance_root @ self.covariance_root.T
        self.unconstrained_optimum: Array = values + solution.step

    def whiten(self, errors: Array) -> Array:
        return self.noise.whiten(errors[..., None], self.evidence.starts)[..., 0]

    @property
    def capped_errors(self) -> Array:
        """`errors`, with outliers cut down to size rather than dropped."""
        limit = OUTLIER_DEVIATIONS * np.maximum(self._robust_scale(self.errors), self.noise.std[:, None])
        return np.clip(self.errors, -limit, limit)

    def solve(self, white_sensitivities: Array, white_errors: Array) -> LinearSolution:
        """Least squares on these rows and the anchor's."""
        rows = np.vstack([white_sensitivities.reshape(-1, len(self.values)), self._anchor_root])
        residuals = np.append(white_errors, self._anchor_root @ (self.anchor.mean - self.values))
        precision = rows.T @ rows
        root = np.linalg.inv(np.linalg.cholesky(precision)).T
        return LinearSolution(float(residuals @ residuals), precision, root, root @ (residuals @ rows @ root))

    def at(self, values: Array) -> Problem:
        return Problem(self.model, self.evidence, self.anchor, self.noise, values)

    def under(self, noise: NoiseModel) -> Problem:
        return Problem(self.model, self.evidence, self.anchor, noise, self.values, self._response)

    def costs(self, candidates: Array) -> Array:
        """The cost of each of (B, p) candidates. One that the model cannot predict costs infinity."""
        errors = np.where(self.seen, self._cleaned - self.model.predict(self.evidence, candidates).readings, 0)
        white = self.noise.whiten(np.moveaxis(errors, 0, -1), self.evidence.starts)
        costs = np.einsum("ctb,ctb,ct->b", white, white, np.square(self.weights))
        costs += np.square((candidates - self.anchor.mean) @ self._anchor_root.T).sum(axis=1)
        return np.nan_to_num(costs, nan=np.inf)

    @property
    def anchor_precision(self) -> Array:
        return self._anchor_root.T @ self._anchor_root

    def physical(self, values: Array) -> Array:
        return nearest_physical(self.model.space, values, self.covariance)

    @cached_property
    def step(self) -> Array:
        """From `values` to the physical minimum of the linearised cost."""
        return self.physical(self.unconstrained_optimum) - self.values

    @property
    def gap(self) -> float:
        """The squared length of `step` in posterior spreads: how far `values` are from the best fit."""
        return float(self.step @ self.precision @ self.step)

    def _robust_scale(self, errors: Array) -> Array:
        """Each channel's spread (C, 1), unmoved by outliers."""
        rows = [np.abs(row[seen]) for row, seen in zip(errors, self.seen, strict=True)]
        return MAD_TO_STD * np.array([[np.median(row) if len(row) else 0] for row in rows])

    def _inliers(self, deviations: Array) -> Array:
        """Far from the fit every error is large, so an outlier is one that stands out from the others too."""
        ratios = deviations / (OUTLIER_DEVIATIONS * np.maximum(self._robust_scale(deviations), 1))
        return self.seen / np.sqrt(1 + np.minimum(np.abs(ratios), 1e6) ** 8)
