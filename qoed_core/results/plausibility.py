"""Refusing a fit to signals that cannot be what their names say."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.smoothing import MAD_TO_STD
from qoed_core.errors import QoedError
from qoed_core.logs.log import Log
from qoed_core.results.wording import listed
from qoed_core.runs.outcome import Outcome

_LOADED = 2.0  # times the stated noise: the least prediction that a gain can be read from
_LEAST_GAIN, _MOST_GAIN = 0.4, 2.5
_UNEXPLAINED = 3.0  # times the stated noise
_HOPELESS = 10.0  # times the stated noise
_MUCH_CLOSER = 0.7  # of the distance to a channel's own prediction
_INCREDIBLE = 6.0  # prior spreads


def refuse_nonsense(outcome: Outcome, logs: Sequence[Log]) -> None:
    """Raise if a channel is wholly unlike the prior's prediction, and no credible parameters account for that.

    With y a channel's measurements and ŷ the prior's predictions, the gain ⟨y, ŷ⟩ / ⟨ŷ, ŷ⟩ is near 1 for a sound log,
    near −1 for a flipped sign and near 0 where the main load was subtracted. A heavy payload moves it too, but then
    the fit leaves only noise, and takes no parameter far from its prior to shrink or reverse a signal.
    Whatever the gain, a fit is refused that mostly misses a channel by ten times its noise and half of its variation.
    """
    robot, space, model = outcome.robot, outcome.robot.space, outcome.robot.dynamics
    names = np.array([channel.name for channel in model.channels])
    moved = np.abs(outcome.belief.mean - outcome.prior.mean) / space.prior_std
    findings = []
    for log in logs:
        evidence = model.prepare(log)
        if not len(evidence.time):
            raise QoedError(f"{log.source} has no stretch of complete rows that is long enough to fit.")
        measured = evidence.measured
        expected, fitted = model.predict(evidence, np.stack([outcome.prior.mean, outcome.belief.mean])).readings
        loaded = _rms(expected) > _LOADED * robot.noise_std
        gain = np.where(loaded, (measured * expected).mean(axis=1), 1) / np.where(loaded, _rms(expected) ** 2, 1)
        left = _rms(measured - fitted)
        if outcome.belief.changes:  # The final belief is not meant to fit what came before them.
            left = np.minimum(left, outcome.belief.noise.std)
        unexplained = left > _UNEXPLAINED * robot.noise_std
        lasting = np.minimum(left, MAD_TO_STD * np.nanmedian(np.abs(measured - fitted), axis=1))
        low = (gain < _LEAST_GAIN) & (unexplained | (moved.max() > _INCREDIBLE))
        apart = np.sqrt(np.nanmean(np.square(measured[:, None] - expected), axis=-1))
        alike = np.array([[one.unit == other.unit for other in model.channels] for one in model.channels])
        own = np.minimum(np.diag(apart), _rms(np.nan_to_num(measured + expected)))  # with either sign
        closer = alike & (apart < _MUCH_CLOSER * own[:, None])
        symptoms = {
            "what the model predicts for each other. Are these columns swapped?": (
                (closer & closer.T).any(axis=1) & unexplained
            ),
            "the opposite sign to what the model predicts. Is the sign flipped?": low & (gain < -_LEAST_GAIN),
            "little of what the model predicts. Was gravity or another load subtracted, or is the unit wrong?": low,
            "far larger values than the model predicts. Is the unit wrong?": (gain > _MOST_GAIN) & unexplained,
            "values that even the best fit is far from. Are columns mixed up, or is the profile's noise too low?": (
                lasting > np.maximum(_HOPELESS * robot.noise_std, measured.std(axis=1) / 2)
            ),
        }
        for rank, (symptom, shown) in enumerate(symptoms.items()):
            if shown.any():
                found = f"{log.source} cannot be fitted. In {listed(names[shown].tolist())} it has {symptom}"
                findings.append((rank, f"{found} Measured is about {np.median(gain[shown]):.2g} times predicted."))
    if findings:  # One bad log spoils the fit to the others, so the most specific finding is the one to tell.
        raise QoedError(f"{min(findings)[1]} Give raw sensor values in SI units, or mend the priors and fixed values.")


def _rms(values: Array) -> Array:
    return np.sqrt(np.square(values).mean(axis=1))
