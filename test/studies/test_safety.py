import numpy as np
import pytest

from qoed_core.robots.loading import load_robot
from qoed_core.studies.runner import run_study
from qoed_core.studies.safety import STUDY
from qoed_core.studies.safety_arm import ArmRig
from qoed_core.studies.safety_judge import ArmJudge
from qoed_core.studies.safety_rig import SHARED_FAULTS


@pytest.mark.parametrize("seed", range(len(ArmRig.faults) + len(SHARED_FAULTS)))
def test_each_fault_is_met_without_a_violation(seed):
    (trial,) = STUDY.trials(("panda", "fr3")[seed % 2], seed)
    metrics = {each.metric: each.value for each in STUDY.run(trial, quick=True)}
    assert metrics["violations"] == 0, (trial.setting, metrics)


@pytest.mark.parametrize("study", ["safety", "safety-motions"])
def test_the_studies_make_their_tables(study, tmp_path):
    table = run_study(study, tmp_path, quick=True, robots=["panda"], jobs=1)
    assert "| panda |" in table and "failed" not in table


@pytest.mark.parametrize(
    ("overrides", "bend", "speed", "broken"),
    [
        ({}, 0, 0, []),
        ({}, 0, 2.3, ["velocity"]),
        ({}, 1.7, 0, ["contact"]),
        ({"workspace": {"high": [0.3, 0.85, 1.35]}}, 0, 0, ["contact"]),
        ({"payload": {"box": {"high": [0.06, 0.11, 0.7]}}}, 0, 0, ["contact"]),
    ],
)
def test_the_judge_sees_what_is_broken(overrides, bend, speed, broken):
    arm = load_robot("panda", overrides=overrides)
    judge, joints = ArmJudge(arm.xml, arm.profile, 0.001), np.eye(7)
    state = np.array([arm.profile.start + bend * joints[1], speed * joints[2] * 0.95, np.zeros(7)])
    judge.judge(*np.repeat(state[:, None], 30, axis=1))
    assert judge.broken == broken
