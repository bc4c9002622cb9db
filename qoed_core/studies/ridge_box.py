"""A box that is pushed along the floor: its model, and the true one."""

from __future__ import annotations

from collections.abc import Sequence

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.dynamics.interface import Channel, Evidence, Response
from qoed_core.dynamics.mujoco_batch import Binding, Named
from qoed_core.dynamics.mujoco_model import Window, WindowedModel
from qoed_core.exploration.base_settings import GRAVITY
from qoed_core.logs.log import Log
from qoed_core.parameters.space import Parameter, ParameterSpace
from qoed_core.simulation.sensor_noise import ColouredNoise

SPACE = ParameterSpace(
    [
        Parameter("box.mass", "kg", "mass", 2.0, 0.3, lower=0.5),
        Parameter("floor.friction", "1", "friction", 0.25, 0.06, lower=0.01),
    ]
)
NOISE = 0.3  # m/s²
_SIGNALS = ("box/force", "box/acceleration")
_STEP, _READINGS = 0.1, 4  # s, and how many of them each of a push's two forces lasts

_MODEL = """
<mujoco>
  <option timestep="0.02"/>
  <worldbody><body name="box">
    <joint name="box" type="slide" axis="1 0 0" frictionloss="1" solimpfriction="0.99 0.99 0.001"/>
    <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
  </body></worldbody>
  <actuator><motor joint="box"/></actuator>
</mujoco>"""
_TRUE = """
<mujoco>
  <option timestep="0.002" cone="elliptic" impratio="15"/>
  <worldbody><geom name="floor" type="plane" size="0 0 1"/><body pos="0 0 0.0499">
    <joint name="box" type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/>
    <geom name="box" type="box" size="0.1 0.1 0.05" mass="{mass}"/>
  </body></worldbody>
  <!-- Soft in the normal direction, or the sliding box hops. -->
  <contact><pair geom1="floor" geom2="box" friction="{friction} {friction}"
    solref="-1200 -60" solreffriction="0 -4" solimp="0.2 0.2 0.001"/></contact>
  <actuator><motor joint="box"/></actuator>
</mujoco>"""


class BoxModel(WindowedModel[Array]):
    """While it slides, a = F / m − μ g. A command is a push from rest: two forces, one after the other, (B, 2)."""

    signals = _SIGNALS
    channels = (Channel(_SIGNALS[1], "m/s^2"),)

    def __init__(self) -> None:
        drag = Binding("dof_frictionloss", "box", lambda named: named["floor.friction"] * named["box.mass"] * GRAVITY)
        super().__init__(_MODEL, SPACE, [Binding("body_mass", "box", "box.mass"), drag], _STEP)

    def prepare(self, log: Log) -> Evidence[Sequence[Window]]:
        """Each stretch of the log is one push."""
        forces, measured = log.columns(_SIGNALS).T
        starts = np.searchsorted(log.time, [push.time[0] for push in log.stretches()])
        return Evidence(log.time, measured[None], starts, [self._push(each) for each in np.split(forces, starts)[1:]])

    def simulate(self, commands: Array, values: Array, *, sensitivities: bool = False) -> Response:
        return self.respond([self._push(np.repeat(forces, _READINGS)) for forces in commands], values, sensitivities)

    def read(self, named: Named, start: Array, controls: Array) -> Array:
        speeds = self.simulations.rollout(named, start, start, controls, ("qvel",))["qvel"][..., 0]
        return np.diff(speeds[:, None, self.substeps - 1 :: self.substeps], prepend=0) / self.step

    def _push(self, forces: Array) -> Window:
        return Window(np.zeros(1), np.repeat(forces, self.substeps)[:, None])


class TrueBox:
    """Unlike the model, it rests on the floor by contact, and is stepped ten times as finely."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.values = np.maximum(SPACE.prior + SPACE.prior_std * rng.standard_normal(2), SPACE.lower)
        self._model = mujoco.MjModel.from_xml_string(_TRUE.format(mass=self.values[0], friction=self.values[1]))
        self._noise = ColouredNoise(np.array([0, 1, 5]), NOISE * np.array([[0.6], [0.8]]), _STEP, rng)

    def push(self, forces: Array, time: float) -> Log:
        data, speeds, held = mujoco.MjData(self._model), [0.0], np.repeat(forces, _READINGS)
        for force in held:
            data.ctrl[0] = force
            mujoco.mj_step(self._model, data, round(_STEP / self._model.opt.timestep))
            speeds.append(data.qvel[0])
        measured = np.diff(speeds) / _STEP + self._noise.take(len(held))[:, 0]
        return Log(time + _STEP * np.arange(len(held)), _SIGNALS, np.column_stack([held, measured]))
