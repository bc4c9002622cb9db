"""The format of estimate.json. Values are in SI units."""

from __future__ import annotations

from pathlib import Path

import msgspec

from qoed_core.errors import QoedError
from qoed_core.logs.recording_paths import RECORDING

FORMAT = 1
FAR_OVER_NOISE = 3.0  # times the stated noise
FILE_NAME = "estimate.json"
CHECKPOINT = "checkpoint.json"
LARGEST_FILE = 200_000_000  # bytes


class ParameterEstimate(msgspec.Struct, frozen=True, kw_only=True):
    """`identified` means that `std` is under half of `prior_std`."""

    value: float
    std: float
    interval95: tuple[float, float]
    unit: str
    prior: float
    prior_std: float
    critical: bool
    identified: bool


class StoredBelief(msgspec.Struct, frozen=True):
    coordinates: list[str]
    mean: list[float]
    covariance: list[list[float]]


class Validation(msgspec.Struct, frozen=True, kw_only=True):
    """One channel's errors on held-out rows, and the `noise` that the profile states for it, if it is a sensor."""

    rmse: float
    prior_rmse: float
    noise: float | None
    unit: str

    @property
    def far_over_noise(self) -> bool:
        return self.noise is not None and self.rmse > FAR_OVER_NOISE * self.noise


class Tolerance(msgspec.Struct, frozen=True, kw_only=True):
    """Half-widths of a 95% interval."""

    asked: float
    achieved: float
    met: bool


class StoredChange(msgspec.Struct, frozen=True, kw_only=True):
    """`time` and `noticed` are seconds from the first sample."""

    time: float
    noticed: float
    cause: str
    reopened: tuple[str, ...]


class Estimate(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """
    Attributes:
        objective: None for a fit to recordings.
        fixed: the values at which the other parameters were held.
        model_hash: the SHA-256 of model.xml.
        validation: empty where the run was too short to hold rows out.
        logs: a digest of each recording that the belief has seen, earlier runs included, and each live run's id.
        truth: for simulated runs only.
    """

    format: int
    robot: str
    objective: str | None
    robot_seconds: float
    stop_reason: str
    stop_detail: str
    warnings: list[str]
    tolerances: dict[str, Tolerance]
    changes: list[StoredChange]
    validation: dict[str, Validation]
    parameters: dict[str, ParameterEstimate]
    fixed: dict[str, float]
    model_hash: str
    logs: list[str]
    belief: StoredBelief
    truth: dict[str, float] | None = None


class _Version(msgspec.Struct):
    format: int


def encode(estimate: Estimate) -> bytes:
    return msgspec.json.format(msgspec.json.encode(estimate), indent=1) + b"\n"


def read_estimate(run: Path) -> Estimate:
    """From a run folder, or from its estimate.json. A live run that never ended has a checkpoint in its place."""
    path = run / FILE_NAME if run.is_dir() else run
    if run.is_dir() and not path.exists():
        if (run / CHECKPOINT).exists():
            path = run / CHECKPOINT
        elif (run / RECORDING).exists():
            raise QoedError(
                f"{run} ended before it had a belief. Fit its recording with `qoed identify ROBOT {run}`, "
                "and start from the folder that this writes."
            )
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise QoedError(f"{path} is over {LARGEST_FILE // 10**6} MB. Give a run folder or its {FILE_NAME}.")
        text = path.read_text(encoding="utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise QoedError(f"{path} has format {version}, and this version of qoed reads format {FORMAT}.")
        return msgspec.json.decode(text, type=Estimate)
    except OSError as error:
        raise QoedError(f"Cannot read {path}: {error.strerror}. Give a run folder or its {FILE_NAME}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise QoedError(f"{path} is damaged, or is not a run's {FILE_NAME}: {error}.") from error
