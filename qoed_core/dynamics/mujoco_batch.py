"""Many rollouts of one MJCF model, each with its own parameter values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco.batch import Batch

from qoed_core.arrays import Array, Indices

Named = Mapping[str, Array]
"""Each parameter's value in each of N simulations, (N,), by name."""

_OWNERS = {"jnt": "joint", "dof": "joint"}


@dataclass(frozen=True)
class Binding:
    """Where a parameter goes: `Binding("body_mass", "box", "box.mass")`.

    Attributes:
        field: of `MjModel`, such as `geom_friction`.
        name: of the body, geom, joint, pair or actuator. A `dof_` field takes the joint's first degree of freedom.
        value: a parameter's name, or a function of all of them.
        column: for a field with several numbers an object.
    """

    field: str
    name: str
    value: str | Callable[[Named], Array]
    column: int = 0

    def row(self, model: mujoco.MjModel) -> int:
        prefix = self.field.split("_")[0]
        owner = getattr(model, _OWNERS.get(prefix, prefix))(self.name)
        return int(owner.dofadr[0] if prefix == "dof" else owner.id)

    def of(self, named: Named) -> Array:
        return named[self.value] if isinstance(self.value, str) else self.value(named)


class Simulations:
    """Batches on one thread. Nothing carries over from one to the next."""

    def __init__(self, xml: str, bindings: Sequence[Binding], timestep: float | None = None) -> None:
        self.model = mujoco.MjModel.from_xml_string(xml)
        self.model.opt.timestep = timestep or self.model.opt.timestep
        self._bindings = [(binding, binding.row(self.model)) for binding in bindings]

    def start(self, named: Named, qpos: Array, qvel: Array) -> Batch:
        """N simulations in these states, (N, nq) and (N, nv), for a caller that steps them itself."""
        batch = Batch(self.model, len(qpos), nthread=1)
        for binding, row in self._bindings:
            field = batch.expand(binding.field)
            field[(slice(None), row, binding.column)[: field.ndim]] = binding.of(named)
        batch.set_const()
        batch.bind("qpos")[:], batch.bind("qvel")[:] = qpos, qvel
        return batch

    def rollout(
        self, named: Named, qpos: Array, qvel: Array, controls: Array, record: Sequence[str]
    ) -> dict[str, Array]:
        """The `MjData` fields in `record` after each step, (N, S, ...), from states (N, ...) under controls (N, S, nu).

        A simulation that diverges gives NaN.
        """
        batch = self.start(named, qpos, qvel)
        records = batch.rollout(controls.shape[1], controls, record=record)
        for recorded in records.values():
            recorded[diverged(batch)] = np.nan
        return {name: records[name] for name in record}


def diverged(batch: Batch) -> Indices:
    return np.flatnonzero(np.reshape(batch.warning, (batch.nsim, -1)).any(axis=1))
