"""Noise with a given spectrum."""

import numpy as np

from qoed_core.arrays import Array

_BLOCK = 2**14


class ColouredNoise:
    """An endless Gaussian signal with a given spread in each frequency band, from overlapping random-phase blocks.

    Args:
        edges: of the bands, in Hz.
        band_std: (bands, channels).
    """

    def __init__(self, edges: Array, band_std: Array, step: float, rng: np.random.Generator) -> None:
        band = np.clip(np.searchsorted(edges, np.fft.rfftfreq(_BLOCK, step), side="right") - 1, 0, len(band_std) - 1)
        self._gains = band_std[band] * np.sqrt(_BLOCK / 2 / np.bincount(band)[band, None])
        self._rng = rng
        self._ready = np.empty((0, band_std.shape[1]))
        self._tail = self._block()[_BLOCK // 2 :]

    def take(self, count: int) -> Array:
        """The next samples, (count, channels)."""
        while len(self._ready) < count:
            head, tail = np.split(self._block(), 2)
            self._ready, self._tail = np.vstack([self._ready, self._tail + head]), tail
        taken, self._ready = self._ready[:count], self._ready[count:]
        return taken

    def _block(self) -> Array:
        white = self._rng.standard_normal((_BLOCK, self._gains.shape[1]))
        window = np.sin(np.pi * (np.arange(_BLOCK) + 0.5) / _BLOCK)[:, None]
        return window * np.fft.irfft(np.fft.rfft(white, axis=0) * self._gains, axis=0)
