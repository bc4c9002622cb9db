import pandas as pd
import pytest
from matplotlib.figure import Figure

from qoed_core.studies.faults import BARE, FAULTS, STUDY
from qoed_core.studies.study import Trial


@pytest.mark.parametrize("scene", FAULTS)
def test_a_fault_is_noticed_named_and_recovered_from(scene):
    trial = Trial("jackal", scene, "qoed-bayes", seed=1000)
    rows = pd.DataFrame([vars(trial) | vars(measurement) for measurement in STUDY.run(trial, quick=False)])
    metrics = dict(zip(rows.metric, rows.value, strict=True))
    assert metrics["caught"] and metrics["error_ratio"] < 1.5 and not metrics["false_alarms"]
    assert f"| {scene} | all | 1 |" in STUDY.table(rows)
    STUDY.draw(rows, Figure())


def test_the_study_covers_both_sets_of_sensors_and_the_forest():
    trials = [trial for seed in range(STUDY.seeds) for trial in STUDY.trials("jackal", seed)]
    counts = pd.Series([(trial.scene, trial.setting) for trial in trials]).value_counts()
    assert counts[[("motor-failure", ""), ("towed-load", BARE), ("forest", ""), ("flat", "")]].tolist() == [
        25,
        25,
        25,
        6,
    ]
