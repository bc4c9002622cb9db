import mujoco
import numpy as np
import pytest

from qoed_core.dynamics.mujoco_batch import Binding
from qoed_core.dynamics.mujoco_model import Controls, MujocoModel
from qoed_core.dynamics.mujoco_windows import Signal, spans
from qoed_core.dynamics.noise import NoiseModel
from qoed_core.errors import UnknownName
from qoed_core.estimation.belief import Belief
from qoed_core.estimation.estimator import Estimator, EstimatorSettings
from qoed_core.logs.log import Log
from qoed_core.parameters.space import Parameter, ParameterSpace

PUCK = """<mujoco><option timestep="0.005" cone="elliptic" impratio="15"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody><geom name="floor" type="plane" size="0 0 1"/>
    <body name="puck" pos="0 0 0.05"><joint name="x" type="slide" axis="1 0 0"/><joint name="z" type="slide"/>
      <geom name="puck" size="0.05" mass="{mass}"/></body></worldbody>
  <contact><pair name="slide" geom1="floor" geom2="puck" friction="{friction} {friction}"
    solref="-1200 -60" solreffriction="0 -4" solimp="0.2 0.2 0.001"/></contact>
  <actuator><motor name="push" joint="x"/></actuator></mujoco>"""
SPACE = ParameterSpace(
    [
        Parameter("puck.mass", "kg", "mass", 1, 0.4, lower=0.1),
        Parameter("floor.friction", "1", "friction", 0.3, 0.1, 0.01),
    ]
)
BINDINGS = [
    Binding("body_mass", "puck", "puck.mass"),
    *(Binding("pair_friction", "slide", "floor.friction", column) for column in (0, 1)),
]


def puck(observed=("x",)):
    return MujocoModel(PUCK.format(mass=1, friction=0.3), SPACE, BINDINGS, observed, step=0.05, settling=4)


def pushed(mass, friction, noise):
    model = mujoco.MjModel.from_xml_string(PUCK.format(mass=mass, friction=friction))
    data, time, rows = mujoco.MjData(model), 0.01 * np.arange(800), []
    for force in 7 * np.sin(4 * time) + 2 * np.sin(9 * time):
        rows.append([force, data.qpos[0], data.qvel[0]])
        data.ctrl[:] = force
        mujoco.mj_step(model, data, 2)
    values = np.array(rows) + noise * np.random.default_rng(0).normal(size=(len(time), 3)) * [0, 1, 1]
    return Log(time, ("push/command", "x/position", "x/velocity"), values)


def test_sensitivities_in_sliding_contact_follow_coulombs_law():
    mass, friction, force = 1.2, 0.25, 4.0
    pushes = Controls(np.full((1, 16, 1), force), np.array([[0, 0.3]]))
    response = puck().simulate(pushes, np.array([mass, friction]), sensitivities=True)
    assert (response.readings[0, 0, 15] - response.readings[0, 0, 9]) / 0.3 == pytest.approx(
        force / mass - friction * 9.81, rel=0.03
    )
    slopes = (response.jacobian[0, 0, 15] - response.jacobian[0, 0, 9]) / 0.3
    assert slopes == pytest.approx([-force / mass**2, -9.81], rel=0.03)


def test_mass_and_friction_come_back_from_noisy_partly_observed_states():
    estimator = Estimator(puck(), Belief.prior(SPACE, NoiseModel.from_std(np.array([0.02]))), EstimatorSettings())
    estimator.add(pushed(1.3, 0.22, noise=0.005))
    assert estimator.update().mean == pytest.approx([1.3, 0.22], rel=0.03)


def test_remembering_changes_no_prediction_by_much():
    model = puck()
    remembering, evidence = model.remembering(), model.prepare(pushed(1, 0.3, noise=0))
    for shift in (0, 0.05, 0.3, 2):
        values = SPACE.prior + shift * SPACE.prior_std
        remembered = remembering.predict(evidence, values, sensitivities=True)
        assert remembered.readings == pytest.approx(model.predict(evidence, values).readings, abs=0.005)
    assert remembered.jacobian == pytest.approx(model.predict(evidence, values, sensitivities=True).jacobian)


def test_an_unknown_coordinate_is_named():
    with pytest.raises(UnknownName, match="x, z"):
        puck(["y"])


def test_a_span_ends_where_any_signal_has_a_gap():
    time = np.arange(41) / 10
    first, second = (Signal(kept, kept) for kept in (time[(time <= 1) | (time >= 2)], time[time <= 3]))
    assert spans([first, second]) == [(0, 1), (2, 3)]
    assert first.means(np.array([0, 1, 1.5, 2, 3])) == pytest.approx([0.5, np.nan, np.nan, 2.5], nan_ok=True)
