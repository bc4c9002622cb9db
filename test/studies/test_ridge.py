import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from qoed_core.studies.ridge import STUDY
from qoed_core.studies.ridge_box import BoxModel
from qoed_core.studies.study import Trial


def test_the_model_and_its_sensitivities_are_newtons():
    response = BoxModel().simulate(np.array([[20.0, 10.0]]), np.array([2.0, 0.3]), sensitivities=True)
    forces = np.repeat([20, 10], 4)
    assert response.readings[0, 0] == pytest.approx(forces / 2 - 0.3 * 9.81, rel=1e-3)
    assert response.jacobian[0, 0] == pytest.approx(np.column_stack([-forces / 4, np.full(8, -9.81)]), rel=0.01)


def test_qoed_leaves_the_ridge_that_boed_climbs():
    trials = [Trial("box", "floor", method, seed=1000) for method in ("boed", "qoed")]
    rows = pd.DataFrame([vars(trial) | vars(each) for trial in trials for each in STUDY.run(trial, quick=False)])
    last = rows[rows.robot_seconds == rows.robot_seconds.max()].pivot_table("value", "method", "metric")
    assert list(last.first_force - last.second_force) == [0, 16]
    assert last.mass_std["qoed"] < 0.7 * last.mass_std["boed"]
    assert (last.mass_error.abs() < 3 * last.mass_std).all()

    figure = Figure()
    STUDY.draw(rows, figure)
    assert [len(axes.lines) for axes in figure.axes[:3]] == [2, 0, 2]
    assert "| `qoed` | 1 |" in STUDY.table(rows)
