"""Checks and Cholesky factors for stacks of Fisher matrices."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import dpotrf

from qoed_core.arrays import Array, Indices
from qoed_core.errors import QoedError

_CHUNK_ELEMENTS = 2**16  # Work in pieces that stay in the processor's cache.
_NEGLIGIBLE = 1e-12  # Whitened information this small is rounding, whatever its sign.


def real_array(values: ArrayLike, what: str) -> NDArray:
    """`values` as an array of real numbers, in their own precision."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise QoedError(f"{what} must be a rectangular array of real numbers.") from error
    if array.dtype.kind not in "fiu":
        raise QoedError(f"{what} must hold real numbers, not {array.dtype}.")
    return array


def split(critical: ArrayLike, size: int) -> tuple[Indices, Indices]:
    """The critical indices k and the nuisance indices n, both ascending."""
    given = np.asarray(critical)
    is_critical = np.isin(np.arange(size), given)
    if given.ndim != 1 or is_critical.sum() != given.size or (given.size and given.dtype.kind not in "iu"):
        raise QoedError(f"The critical set must list distinct integers from 0 to {size - 1}, not {given.tolist()}.")
    return np.flatnonzero(is_critical), np.flatnonzero(~is_critical)


@dataclass(frozen=True)
class FisherStack:
    """Matrices of shape (..., p, p), flattened to (count, p, p) in float64."""

    matrices: Array
    batch_shape: tuple[int, ...]
    epsilon: float
    """The relative rounding error of the type in which they were given."""

    @classmethod
    def of(cls, fisher: ArrayLike) -> "FisherStack":
        """Check the shape only. `factors` checks the values as it goes."""
        array = real_array(fisher, "A Fisher matrix")
        if array.ndim < 2 or array.shape[-1] != array.shape[-2] or array.shape[-1] == 0:
            raise QoedError(f"A Fisher matrix must have the shape (..., p, p) with p >= 1, not {array.shape}.")
        epsilon = float(np.finfo(array.dtype if array.dtype.kind == "f" else np.float64).eps)
        return cls(array.astype(np.float64, copy=False).reshape(-1, *array.shape[-2:]), array.shape[:-2], epsilon)

    @classmethod
    def checked(cls, fisher: ArrayLike) -> "FisherStack":
        """Also require finite, symmetric, positive semidefinite matrices, up to rounding."""
        stack = cls.of(fisher)
        stack.require_semidefinite()
        return stack

    @property
    def size(self) -> int:
        return self.matrices.shape[-1]

    @property
    def diagonals(self) -> Array:
        return np.diagonal(self.matrices, axis1=1, axis2=2)

    def unflatten(self, values: Array) -> Array:
        """One value a matrix, in the shape of the batch: a scalar for a single matrix."""
        return values.reshape(self.batch_shape)[()]

    def require_semidefinite(self) -> None:
        for _ in self.factors(np.arange(self.size), 0.0):
            pass

    def factors(self, order: Indices, shift: Array | float) -> Iterator[tuple[slice, Array]]:
        """Yield rows of the stack with their lower Cholesky factors L Lᵀ = F[order, order] + diag(shift).

        Only the lower triangles are meaningful. A matrix that is singular, or indefinite by no more than
        rounding, is lifted just enough to be factored. Any other raises an error.
        """
        size = self.size
        gather = (size * order[:, None] + order).ravel()
        probe = np.sqrt(np.arange(1.0, size + 1) / size)
        step = max(1, _CHUNK_ELEMENTS // size**2)
        for start in range(0, len(self.matrices), step):
            rows = slice(start, start + step)
            chunk = self.matrices[rows]
            slack = np.sqrt(self.epsilon) * np.abs(self.diagonals[rows]).max(axis=1) + _NEGLIGIBLE
            _require_finite_and_symmetric(chunk, probe, slack)
            flat = chunk.reshape(len(chunk), -1).take(gather, axis=1, mode="clip")
            diagonals = flat[:, :: size + 1]
            diagonals *= 1 + size * self.epsilon
            diagonals += shift + np.finfo(np.float64).tiny ** 0.5
            work = flat.reshape(chunk.shape)
            # The transposes are in Fortran order, so LAPACK factors them in place.
            for index, matrix in enumerate(work.transpose(0, 2, 1)):
                if dpotrf(matrix, 0, 0, 1)[1]:
                    work[index] = _lifted_factor(chunk[index][np.ix_(order, order)], shift, slack[index])
            yield rows, work


def single_matrix(fisher: ArrayLike) -> Array:
    """One checked (p, p) Fisher matrix."""
    stack = FisherStack.checked(fisher)
    if stack.batch_shape:
        raise QoedError(f"Expected one Fisher matrix of shape (p, p), not a batch of shape {np.shape(fisher)}.")
    return stack.matrices[0]


def _require_finite_and_symmetric(matrices: Array, probe: Array, slack: Array) -> None:
    """Compare F v with Fᵀ v, which reads every entry far faster than F − Fᵀ does."""
    with np.errstate(invalid="ignore", over="ignore"):
        asymmetry = np.abs(matrices @ probe - probe @ matrices).max(axis=1)
    if not np.isfinite(asymmetry).all():
        raise QoedError("A Fisher matrix holds NaN or infinity; every entry must be finite.")
    if (asymmetry > slack).any():
        raise QoedError("A Fisher matrix is not symmetric; it must equal its transpose, as Jᵀ J does.")


def _lifted_factor(matrix: Array, shift: Array | float, slack: float) -> Array:
    lowest = np.linalg.eigvalsh(matrix)[0]
    if lowest < -slack:
        raise QoedError(f"A Fisher matrix has the eigenvalue {lowest:.3g}; it must be positive semidefinite.")
    lift = 2 * abs(lowest) + len(matrix) * np.spacing(abs(matrix.trace())) + _NEGLIGIBLE
    return np.linalg.cholesky(matrix + np.eye(len(matrix)) * (shift + lift))
