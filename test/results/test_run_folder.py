import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml

from qoed_core.errors import QoedError
from qoed_core.estimation.belief import Change
from qoed_core.results.estimate import read_estimate
from qoed_core.results.run_folder import (
    claim_run_folder,
    load_robot_with_prior,
    read_prior,
    whole_run_folder,
    write_results,
)
from qoed_core.robots.loading import load_robot


def test_only_one_of_many_claims_wins(tmp_path):
    def claim(_):
        try:
            return claim_run_folder(tmp_path / "run", "panda")
        except QoedError:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert sum(folder is not None for folder in pool.map(claim, range(32))) == 1


def test_default_folders_are_distinct_and_stay_under_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = {claim_run_folder(None, "../my arm") for _ in range(4)}
    assert len(folders) == 4
    assert {folder.parent for folder in folders} == {Path("runs")}


def test_a_run_is_never_overwritten(run, outcome):
    for taken in (run, run / "model.xml"):
        with pytest.raises(QoedError, match="never overwritten"):
            claim_run_folder(taken, "panda")
    with pytest.raises(QoedError, match="never overwritten"):
        write_results(outcome, run, {})


@pytest.mark.parametrize("out", [None, Path("mine"), Path("a/b/c")])
def test_an_interrupted_run_leaves_the_disk_as_it_was(tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    with pytest.raises(KeyboardInterrupt), whole_run_folder(out, "panda") as folder:
        (folder / "model.xml").touch()
        raise KeyboardInterrupt
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]


def test_the_estimate_holds_the_belief(run, outcome):
    assert {path.name for path in run.iterdir()} == {"estimate.json", "model.xml", "report.html", "settings.yaml"}
    stored = json.loads((run / "estimate.json").read_text(), parse_constant=pytest.fail)
    mass = stored["parameters"]["payload.mass"]
    assert (stored["format"], stored["robot"], stored["objective"]) == (1, "panda", "qoed-bayes")
    assert (mass["prior"], mass["prior_std"], mass["identified"], mass["critical"]) == (0.73, 1, True, True)
    assert mass["interval95"] == pytest.approx(mass["value"] + np.array([-1.96, 1.96]) * mass["std"], abs=1e-4)
    assert mass["value"] == pytest.approx(stored["truth"]["payload.mass"], abs=0.1)
    assert stored["model_hash"] == hashlib.sha256((run / "model.xml").read_bytes()).hexdigest()
    assert [each["met"] for each in stored["tolerances"].values()] == [False, True]
    assert "payload.mass is not met" in stored["warnings"][0]
    shoulder = stored["validation"]["panda_joint2/effort"]
    assert shoulder["rmse"] < shoulder["prior_rmse"] / 2


def test_the_model_loads_in_mujoco_with_the_fitted_values(run):
    model, estimate = mujoco.MjModel.from_xml_path(str(run / "model.xml")), read_estimate(run)
    value = {name: each.value for name, each in estimate.parameters.items()} | estimate.fixed
    for body in ("payload", "panda_link3"):
        assert model.body(body).mass[0] == value[f"{body}.mass"]
        assert model.body(body).ipos == pytest.approx([value[f"{body}.com_{axis}"] for axis in "xyz"])
    assert model.joint("panda_joint2").frictionloss[0] == value["panda_joint2.friction"]


def test_the_stored_profile_gives_the_same_robot(run, outcome, tmp_path):
    (tmp_path / "again.yaml").write_text(yaml.safe_dump(yaml.safe_load((run / "settings.yaml").read_text())["profile"]))
    assert load_robot(str(tmp_path / "again.yaml")).space.parameters == outcome.robot.space.parameters


@pytest.mark.parametrize("rows", [0, 1, 20])
def test_a_run_cancelled_at_once_is_written(outcome, tmp_path, rows):
    write_results(replace(outcome, log=outcome.log.rows(slice(rows)), belief=outcome.prior, history=()), tmp_path, {})
    estimate = read_estimate(tmp_path)
    assert not estimate.validation
    assert not any(each.identified for each in estimate.parameters.values())
    assert "nothing has checked" in estimate.warnings[-1]


def test_warnings_name_what_is_doubtful(outcome, tmp_path):
    names, mean, values = outcome.robot.space.names, outcome.belief.mean.copy(), outcome.log.values.copy()
    mean[[names.index("payload.mass"), names.index("panda_joint1.friction")]] = 6.0, 0.0
    values[:3, outcome.log.names.index("panda_joint1/effort")] = np.nan
    history = tuple(replace(each, mean=mean) for each in outcome.history)
    log, belief = replace(outcome.log, values=values), replace(outcome.belief, mean=mean)
    said = " ".join(write_results(replace(outcome, belief=belief, history=history, log=log), tmp_path, {}).warnings)
    for words in ("payload.mass (5.3)", "panda_joint1.friction", "far over the stated noise", "no better", "3 of"):
        assert words in said


def test_a_reopened_parameter_is_judged_against_the_profiles_prior(outcome, tmp_path):
    belief = replace(outcome.belief, changes=(Change(2.0, 3.0, "payload", ("payload.mass",)),))
    estimate = write_results(replace(outcome, prior=outcome.belief, belief=belief), tmp_path, {})
    assert [name for name, each in estimate.parameters.items() if each.identified] == ["payload.mass"]
    assert estimate.changes[0].cause == "payload"


def test_a_prior_is_the_earlier_belief(run, outcome):
    for path in (run, run / "estimate.json"):
        prior = read_prior(path, outcome.robot)
        np.testing.assert_array_equal(prior.mean, outcome.belief.mean)
        np.testing.assert_array_equal(prior.covariance, outcome.belief.covariance)


def test_held_parameters_take_the_earlier_values_unless_guessed(run, outcome):
    overrides = {"priors": {"panda_joint2.offset": {"value": 0.5}}}
    robot = load_robot_with_prior("panda", run, fix=["panda_joint*"], overrides=overrides)
    expected = outcome.robot.space.by_name(outcome.belief.mean) | {"panda_joint2.offset": 0.5}
    assert robot.space.by_name(read_prior(run, robot).mean) == pytest.approx(expected)
    assert read_prior(run, robot, afresh=["payload.mass"]).std[robot.space.names.index("payload.mass")] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "format 2"),
        ({"parameters": 1}, "damaged"),
        ({"belief": {"coordinates": ["a"], "mean": [float("nan")], "covariance": [[1]]}}, "damaged"),
        ({"belief": {"coordinates": ["a", "b"], "mean": [0], "covariance": [[1]]}}, "damaged"),
        ({"belief": {"coordinates": ["a", "b"], "mean": [0, 0], "covariance": [[1, 2], [2, 1]]}}, "positive definite"),
        ({"belief": {"coordinates": ["a"], "mean": [0], "covariance": [[1]]}, "fixed": {}}, "shares no parameter"),
    ],
)
def test_an_unusable_prior_is_named(run, outcome, tmp_path, changes, message):
    (tmp_path / "estimate.json").write_text(json.dumps(json.loads((run / "estimate.json").read_text()) | changes))
    with pytest.raises(QoedError, match=message):
        read_prior(tmp_path, outcome.robot)
