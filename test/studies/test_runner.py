import pandas as pd
import pytest

from qoed_core.errors import QoedError
from qoed_core.information import OBJECTIVES
from qoed_core.studies.runner import run_study

HEADER = "robot,scene,method,dynamics,setting,noise,seed,robot_seconds,metric,value,status"


def test_objectives_are_all_run_and_a_stopped_study_resumes(tmp_path):
    table = run_study("objectives", tmp_path, quick=True, robots=["panda"])
    first = (tmp_path / "results.csv").read_text()
    errors = pd.read_csv(tmp_path / "results.csv").query("metric == 'prediction_rmse'")
    assert first.startswith(HEADER + "\n")
    assert tuple(errors.method) == OBJECTIVES
    assert errors.value.between(0.02, 1.5).all()
    assert all(f"`{name}`" in table for name in OBJECTIVES)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")

    lost, failed, *kept = sorted(tmp_path.glob("trials/*/*.csv"))
    lost.unlink()
    failed.write_text(failed.read_text().replace(",ok", ",failed: out of memory"))
    written = [path.stat().st_mtime_ns for path in kept]
    run_study("objectives", tmp_path, quick=True, robots=["panda"])
    assert (tmp_path / "results.csv").read_text() == first
    assert [path.stat().st_mtime_ns for path in kept] == written


def test_calibration_reports_coverage_by_kind_for_both_estimators(tmp_path):
    table = run_study("calibration", tmp_path, quick=True, robots=["panda"])
    rows = pd.read_csv(tmp_path / "results.csv", keep_default_na=False)
    coverage = rows[rows.metric == "coverage95"]
    assert list(coverage.setting) == ["", "links-known", "cem"]
    assert (coverage.value > 0.7).all()
    assert "| payload mass |" in table
    assert all(f"panda, {setting}, 1 seeds" in table for setting in ("defaults", "links-known", "cem"))


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(QoedError, match="new or empty folder"):
        run_study("objectives", tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "robots", "hint"), [("objective", [], "objectives"), ("objectives", ["pand"], "panda")]
)
def test_unknown_names_list_the_known_ones(tmp_path, name, robots, hint):
    with pytest.raises(QoedError, match=hint):
        run_study(name, tmp_path, robots=robots)
