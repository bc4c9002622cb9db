import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from qoed_core.cli.main import main
from qoed_core.exploration.policy import Goal
from qoed_core.results.estimate import read_estimate
from qoed_core.robots.loading import BUILT_IN, load_robot
from qoed_core.runs.explore import explore

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def recorded():
    robot = load_robot("panda", fix=["panda_link*"])
    return explore(robot, robot.simulator(1), Goal(seconds=10))


def save(name, log, start=0.0, separator=","):
    header = separator.join(["time", *log.names])
    np.savetxt(name, np.column_stack([start + log.time, log.values]), delimiter=separator, header=header)


@pytest.fixture
def qoed(tmp_path, monkeypatch, capsys, recorded):
    """Runs a command line in a folder that holds two logs, and gives its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    save("a.csv", recorded.log.between(until=6))
    save("b.csv", recorded.log.between(after=6))

    def qoed(line):
        try:
            status = main(shlex.split(line))
        except SystemExit as ending:
            status = ending.code
        return status, *capsys.readouterr()

    return qoed


def test_help_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "qoed_core.cli", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "identify" in done.stdout
    assert not {"numpy", "rich", "msgspec"} & set(done.stderr.split())


def test_identify_finds_the_payload_and_ends_with_the_report(qoed, recorded):
    status, out, err = qoed("identify panda a.csv b.csv --fix 'panda_link*' --guess payload.mass=0.4,2.0")
    (folder,) = Path("runs").iterdir()
    estimate = read_estimate(folder)
    mass = estimate.parameters["payload.mass"]
    assert (status, err, out.splitlines()[-1]) == (0, "", f"Report: {folder}/report.html")
    assert (mass.prior, mass.prior_std, estimate.objective, estimate.truth) == (0.4, 2, None, None)
    assert mass.value == pytest.approx(recorded.truth["payload.mass"], abs=0.1)
    assert out.index("end_of_log") < out.index("payload.mass") < out.index("Held-out")


def test_a_chain_of_runs_carries_held_values_and_counts_each_log_once(qoed, recorded):
    assert qoed("identify panda a.csv --out one")[0] == 0
    assert qoed("identify panda b.csv --prior one --fix 'panda_link*' --out two")[0] == 0
    assert qoed("explore panda --seconds 1 --prior two --fix 'panda_link*' --out three")[0] == 0
    first, last = read_estimate(Path("one")), read_estimate(Path("three"))
    assert last.fixed["panda_link4.com_x"] == first.parameters["panda_link4.com_x"].value
    save("copy.csv", recorded.log.between(until=6), start=1.7e9, separator=";")
    status, _, err = qoed("identify panda copy.csv --prior three")
    assert status == 2
    assert "already used" in err


@pytest.mark.parametrize("robot", BUILT_IN)
def test_every_robot_explores_and_fits_its_own_log(qoed, robot):
    loaded = load_robot(robot)
    name = loaded.space.names[0]
    status, out, _ = qoed(f"explore {robot} --seconds 3 --tolerance {name}=1e-9 --out explored")
    assert status == 0
    assert f"The tolerance for {name} is not met" in out
    save("own.csv", explore(loaded, loaded.simulator(0), Goal(seconds=8)).log)
    assert qoed(f"identify {robot} own.csv --out fitted")[::2] == (0, "")
    assert read_estimate(Path("fitted")).validation


def test_a_run_with_no_safe_motion_is_written_and_fails(qoed):
    Path("cramped.yaml").write_text('base: panda\nname: "[red]\\e[2J"\ntable_height: 1.0\n')
    status, out, _ = qoed("explore cramped.yaml --seconds 5 --out run")
    assert (status, read_estimate(Path("run")).stop_reason) == (1, "no_safe_motion")
    assert out.startswith(r"[red]\x1b[2J: no_safe_motion")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("identify panda missing.csv --out x/y", "missing.csv"),
        ("identify panda missing.csv --out .", "is taken"),
        ("identify panda a.csv --out a.csv/run", "Cannot make"),
        ("identify panda .", "not a file"),
        ("identify panda a.csv a.csv", "same data"),
        ("identify pandas a.csv", "Unknown robot"),
        ("identify panda a.csv --fix nothing", "No parameter matches"),
        ("identify panda a.csv --prior nowhere", "nowhere"),
        ("identify panda a.csv --prior b.csv", "is not a run's"),
        ("identify panda a.csv --guess payload.mass=-1", "prior of payload.mass"),
        ("identify panda a.csv --guess payload.mass=1,5", "decimal comma"),
        ("identify panda a.csv --guess payload.mass=nan", "NAME=VALUE"),
        ("explore panda --seconds nan", "time budget"),
        ("explore panda --scene moon", "Unknown scene"),
        ("explore panda --seed -1", "whole number"),
        ("explore panda --objective best", "qoed-bayes"),
        ("explore panda --tolerance payload.mass=0", "above zero"),
        ("bench calibration --robot nobody", "Unknown robot"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_nothing(qoed, line, message):
    status, out, err = qoed(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(tmp_path, ending):
    out = tmp_path / "run"
    command = [sys.executable, "-m", "qoed_core.cli", "explore", "panda", "--out", out]

    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal) as process:
        while process.poll() is None and not any(out.glob(".*")):
            time.sleep(0.01)
        time.sleep(0.2)
        process.send_signal(ending)
        assert (process.communicate()[1], process.returncode) == ("qoed: interrupted.\n", 130)
    assert not out.exists()
