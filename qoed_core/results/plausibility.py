"""Refusing a fit to signals that cannot be what their names say."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from qoed_core.arrays import Array
from qoed_core.errors import QoedError
from qoed_core.logs.log import Log
from qoed_core.results.wording import listed
from qoed_core.runs.outcome import Outcome

_LOADED = 2.0  # times the stated noise: the least prediction that a gain can be read from
_LEAST_GAIN, _MOST_GAIN = 0.4, 2.5
_UNEXPLAINED = 3.0  # times the stated noise
_INCREDIBLE = 6.0  # prior spreads


def refuse_nonsense(outcome: Outcome, logs: Sequence[Log]) -> None:
    """Raise if a channel is wholly unlike the prior's prediction, and no credible parameters account for that.

    With y a channel's measurements and ŷ the prior's predictions, the gain ⟨y, ŷ⟩ / ⟨ŷ, ŷ⟩ is near 1 for a sound log,
    near −1 for a flipped sign and near 0 where the main load was subtracted. A heavy payload moves it too, but then
    the fit leaves only noise, and takes no parameter far from its prior to shrink or reverse a signal.
    """
    robot, space, model = outcome.robot, outcome.robot.space, outcome.robot.dynamics
    names = np.array([channel.name for channel in model.channels])
    moved = np.abs(outcome.belief.mean - outcome.prior.mean) / space.prior_std
    for log in logs:
        evidence = model.prepare(log)
        if not len(evidence.time):
            raise QoedError(f"{log.source} has no stretch of complete rows that is long enough to fit.")
        measured = evidence.measured
        expected, fitted = model.predict(evidence, np.stack([outcome.prior.mean, outcome.belief.mean])).readings
        loaded = _rms(expected) > _LOADED * robot.noise_std
        gain = np.where(loaded, (measured * expected).mean(axis=1), 1) / np.where(loaded, _rms(expected) ** 2, 1)
        # The final belief is not meant to fit what came before a change.
        unexplained = (_rms(measured - fitted) > _UNEXPLAINED * robot.noise_std) & (not outcome.belief.changes)
        low = (gain < _LEAST_GAIN) & (unexplained | (moved.max() > _INCREDIBLE))
        symptoms = {
            "the opposite sign to what the model predicts. Is the sign flipped?": low & (gain < -_LEAST_GAIN),
            "little of what the model predicts. Was gravity or another load subtracted, or is the unit wrong?": low,
            "far larger values than the model predicts. Is the unit wrong?": (gain > _MOST_GAIN) & unexplained,
        }
        for symptom, shown in symptoms.items():
            if shown.any():
                raise QoedError(
                    f"{log.source} cannot be fitted. In {listed(names[shown].tolist())} it has {symptom} "
                    f"Measured is about {np.median(gain[shown]):.2g} times predicted, and no credible parameters "
                    "explain that. Give raw sensor values in SI units, or mend the priors and fixed values."
                )


def _rms(values: Array) -> Array:
    return np.sqrt(np.square(values).mean(axis=1))
