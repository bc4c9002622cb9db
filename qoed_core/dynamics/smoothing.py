"""From raw, unevenly timed samples to band-limited signals on an even grid. Time is the first axis."""

import numpy as np
from scipy.ndimage import convolve1d, median_filter, uniform_filter1d

from qoed_core.arrays import Array

MAD_TO_STD = 1.4826
_SPIKE_DEVIATIONS = 8.0


def without_spikes(values: Array) -> Array:
    """Replace samples far from the running median of five by that median, before a filter can smear them."""
    median = np.stack([median_filter(column, 5, mode="mirror") for column in values.T], axis=1)
    usual_step = np.quantile(np.abs(np.diff(median, axis=0)), 0.9, axis=0)
    return np.where(np.abs(values - median) > _SPIKE_DEVIATIONS * usual_step, median, values)


def interpolate(at: Array, time: Array, values: Array) -> Array:
    return np.stack([np.interp(at, time, column) for column in values.T], axis=1)


def cell_means(time: Array, values: Array, step: float) -> tuple[Array, Array]:
    """The centres of even cells, and the mean over each of the line through the samples. Every sample counts."""
    elapsed = time - time[0]
    edges = step * np.arange(int(elapsed[-1] / step + 1e-6) + 1)
    knots: Array = np.union1d(elapsed, edges).astype(float)
    heights = interpolate(knots, elapsed, values)
    areas = 0.5 * np.diff(knots)[:, None] * (heights[1:] + heights[:-1])
    cuts = np.searchsorted(knots, edges)
    return time[0] + edges[1:] - step / 2, np.add.reduceat(areas[: cuts[-1]], cuts[:-1]) / step


def low_pass(values: Array, step: float, cutoff: float) -> Array:
    """A windowed sinc with no lag, flat to about half of `cutoff` (Hz). Ends are extended by point reflection."""
    reach = round(2 / (cutoff * step))
    kernel = np.sinc(2 * cutoff * step * np.arange(-reach, reach + 1)) * np.kaiser(2 * reach + 1, 6.0)
    padded = np.pad(values, [(reach, reach), (0, 0)], mode="reflect", reflect_type="odd")
    return convolve1d(padded, kernel / kernel.sum(), axis=0)[reach:-reach]


def above_noise(values: Array, noise_std: Array, window: int) -> Array:
    """Scale by max(0, 1 − noise power / local power), a Wiener gain, so that noise is not taken for excitation."""
    power = uniform_filter1d(np.square(values), window, axis=0)
    return values * np.clip(1 - np.square(noise_std) / np.maximum(power, 1e-300), 0, 1)
