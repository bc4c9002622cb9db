"""A live run's folder, cut short in each way that needs no ROS."""

import resource
import shutil
import tracemalloc
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from qoed_core.cli.main import main
from qoed_core.errors import QoedError
from qoed_core.exploration.policy import Goal
from qoed_core.exploration.stop import Stop
from qoed_core.logs.log import Log
from qoed_core.logs.recording import OBSERVATIONS, read_recording
from qoed_core.results.estimate import read_estimate
from qoed_core.results.live import LiveFolder
from qoed_core.results.recordings import Digest
from qoed_core.results.run_folder import claim_run_folder
from qoed_core.robots.loading import load_robot
from qoed_core.runs.outcome import Snapshot, thinned

FIX = ["--fix", "panda_link*"]
ROBOT = load_robot("panda", fix=FIX[1:])
DEFINITIONS = {OBSERVATIONS: "string run_id\nstring[] names\nfloat64[] time\nfloat64[] values\n"}
BATCH = 50


@pytest.fixture(scope="module")
def log(panda_run):
    return panda_run[0].log.rows(slice(100 * BATCH))


def begin(folder):
    return LiveFolder(claim_run_folder(folder, "panda"), DEFINITIONS, "a1", ROBOT, ROBOT.prior(), Goal())


def record(live, log):
    for start in range(0, len(log), BATCH):
        part = log.rows(slice(start, start + BATCH))
        message = SimpleNamespace(run_id="a1", names=list(log.names), time=part.time, values=part.values.ravel())
        live.record("/qoed/observations", OBSERVATIONS, round(part.time[-1] * 1e9), message)


def fitted(log):
    estimator = ROBOT.estimator(ROBOT.prior())
    estimator.add(log)
    return estimator.update()


def qoed(*arguments):
    return main(["identify", "panda", *FIX, *map(str, arguments)])


def test_a_file_cut_at_any_byte_gives_every_whole_batch(log, tmp_path):
    live, file, sizes = begin(tmp_path / "run"), tmp_path / "run/recording/recording.mcap", []
    for start in range(0, 4 * BATCH, BATCH):
        record(live, log.rows(slice(start, start + BATCH)))
        sizes.append(file.stat().st_size)
    whole, cut = file.read_bytes(), tmp_path / "cut.mcap"
    near_an_edge = range(sizes[1] - 3, sizes[1] + 35)
    for size in [*near_an_edge, *np.random.default_rng(0).integers(sizes[0], sizes[-1], 20), sizes[-1]]:
        cut.write_bytes(whole[:size])
        np.testing.assert_array_equal(
            read_recording(cut).values, log.values[: BATCH * sum(each <= size for each in sizes)]
        )
    for size in (0, 5, 30, sizes[0] - 1):
        cut.write_bytes(whole[:size])
        with pytest.raises(QoedError, match="holds no"):
            read_recording(cut)
    cut.write_text("time,position\n0,1\n")
    with pytest.raises(QoedError, match="not an MCAP file"):
        read_recording(cut)


def test_a_full_disk_keeps_the_samples_and_the_belief(log, tmp_path):
    live, limits = begin(tmp_path / "run"), resource.getrlimit(resource.RLIMIT_FSIZE)
    belief = fitted(log.between(until=2))
    live.believe(belief)
    resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, limits[1]))
    try:
        with pytest.raises(QoedError, match=r"File too large.*qoed identify ROBOT"):
            record(live, log)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    record(live, log.rows(slice(-BATCH, None)))
    kept = read_recording(live.folder)
    assert kept.values.nbytes + kept.time.nbytes > 0.9 * 700_000
    np.testing.assert_array_equal(kept.values, log.values[: len(kept)])
    assert read_estimate(live.folder).belief.mean == belief.mean.tolist()
    assert qoed(live.folder, "--out", tmp_path / "fit") == 0


def test_a_crashed_run_is_a_prior_and_a_log_but_not_both(log, panda_run, tmp_path, capsys):
    live = begin(run := tmp_path / "run")
    record(live, log)
    assert qoed(run, "--prior", run, "--out", tmp_path / "no") == 2
    assert f"qoed identify ROBOT {run}" in capsys.readouterr().err
    live.believe(belief := fitted(log.between(until=3)))
    shutil.copytree(run, copy := tmp_path / "copy")
    for again in ([copy, "--prior", run], [run, copy / "recording"]):
        assert qoed(*again, "--out", tmp_path / "no") == 2
        assert "holds the same data" in capsys.readouterr().err

    other = panda_run[0].log.between(after=log.time[-1], until=9)
    table = np.column_stack([other.time, other.values])
    np.savetxt(tmp_path / "other.csv", table, delimiter=",", header=",".join(["time", *other.names]))
    assert qoed(tmp_path / "other.csv", "--prior", run, "--out", tmp_path / "next") == 0
    assert [each.prior for each in read_estimate(tmp_path / "next").parameters.values()] == belief.mean.tolist()
    assert qoed(run, "--prior", tmp_path / "next", "--out", tmp_path / "no") == 2


def test_a_finished_run_is_a_rosbag2_with_its_digest_and_a_belief_of_every_sample(log, tmp_path):
    live = begin(tmp_path / "run")
    record(live, log)
    live.believe(fitted(log.between(until=3)))
    live.finish(Stop("node_lost", "Lost."), "auto", {})
    estimate, offline = read_estimate(live.folder), fitted(log)
    assert estimate.logs == ["run:a1", str(Digest(ROBOT.dynamics.signals).add(log))]
    assert estimate.robot_seconds == pytest.approx(log.seconds) and live.belief.last_sample == log.time[-1]
    mass = ROBOT.space.names.index("payload.mass")
    assert abs(estimate.belief.mean[mass] - offline.mean[mass]) < 2 * offline.std[mass]
    assert not {"checkpoint.json", ".unfinished"} & {path.name for path in live.folder.iterdir()}
    with AnyReader([live.folder / "recording"]) as reader:
        times = [reader.deserialize(data, each.msgtype).time for each, _, data in reader.messages()]
        assert reader.message_count == len(times)
    np.testing.assert_array_equal(np.concatenate(times), log.time)

    file = Path(live.folder, "recording/recording.mcap")
    damaged = bytearray(file.read_bytes())
    damaged[damaged.index(log.values[70].tobytes())] ^= 1
    file.write_bytes(damaged)
    with pytest.raises(QoedError, match="damaged"):
        read_recording(live.folder)


def test_writing_the_results_takes_no_more_memory_for_a_longer_run(log, tmp_path):
    def peak(seconds):
        live, rows = begin(tmp_path / str(seconds)), 100 * seconds
        record(live, long := Log(np.arange(rows) / 100, log.names, np.resize(log.values[::10], (rows, len(log.names)))))
        live.believe(replace(ROBOT.prior(), last_sample=long.time[-1]))
        tracemalloc.start()
        live.finish(Stop("time_budget", "Spent."), "auto", {})
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert read_estimate(live.folder).robot_seconds == pytest.approx(long.time[-1])
        return most

    assert 1.1 * peak(300) > peak(900)


def test_the_history_stays_short_and_evenly_spread():
    history = ()
    for second in range(1500):
        history = thinned([*history, Snapshot(second, None, None)])
    times = [each.last_sample for each in history]
    assert (len(times), times[0], times[-1]) == (200, 0, 1499) and np.diff(times).max() <= 16


def test_a_guess_wins_over_a_later_glob_of_the_profile(tmp_path):
    (profile := tmp_path / "arm.yaml").write_text(
        "base: panda\npriors: {payload.mass: {value: 1.0}, 'payload.m*': {value: 2.0}}"
    )
    space = load_robot(str(profile), overrides={"priors": {"payload.mass": {"value": 0.5}}}).space
    assert space.prior[space.names.index("payload.mass")] == 0.5
