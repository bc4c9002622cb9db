import os
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from qoed_core.errors import QoedError
from qoed_core.logs import csv_log
from qoed_core.logs.csv_log import read_csv

SIGNALS = ("left_wheel/velocity", "imu/yaw_rate")
HEADER = ",".join(["time", *SIGNALS])
TIME = np.arange(30) * 0.01
VALUES = np.random.default_rng(0).normal(size=(30, 2)).round(6) * [10, 1e-4]


def table(stamp=lambda seconds: f"{seconds:.2f}", header=HEADER, end=""):
    rows = (f"{stamp(time)},{a!r},{b!r}{end}" for time, (a, b) in zip(TIME, VALUES.tolist(), strict=True))
    return "\n".join([header, *rows]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_csv(tmp_path / "log.csv", SIGNALS, **options)

    return read


def date(seconds):
    return (datetime(2024, 12, 31, 23, 59, 59, 900000) + timedelta(seconds=seconds)).isoformat()


CLEAN = table()
FORMS = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", " ", ", ")},
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '"' + CLEAN.replace(",", '","').replace(".", ",").replace("\n", '"\n"')[:-1],
    "both decimal marks": CLEAN.replace(",", ";").replace(".", ",", 70),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "case and spaces": table(header=" Time ,Left Wheel / Velocity,IMU/yaw_rate "),
    "commented header": "# " + CLEAN,
    "title rows": 'Test of the 3" wheel\ntime,noon\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": table(end=","),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "other columns": table(header=HEADER + ",note,note,x", end=',"a, b",café,inf').encode("latin-1"),
    "reversed columns": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "epoch seconds": table(lambda seconds: f"{1.7e9 + seconds:.2f}"),
    "epoch milliseconds": table(lambda seconds: 17 * 10**11 + round(seconds * 1e3)),
    "epoch nanoseconds": table(lambda seconds: 17 * 10**17 + round(seconds * 1e9)),
    "ISO dates": table(date),
    "ISO dates with a zone": table(lambda seconds: date(seconds).replace("T", " ") + "+02:00"),
    "ISO dates among decimal commas": table(date).replace(",", ";").replace(".", ","),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_log(read, form):
    log = read(FORMS[form])
    assert log.names == SIGNALS
    np.testing.assert_allclose(log.time, TIME, rtol=0, atol=1e-6)
    np.testing.assert_allclose(log.values, VALUES, rtol=1e-10)


def test_blank_cells_are_missing_samples_and_repeated_stamps_are_one_row(read):
    log = read(f"{HEADER}\n5,1,\n5,9,2\n6,nan,3\n7, NaN ,4\n8,5\n")
    np.testing.assert_array_equal(log.time, [0, 1, 2, 3])
    np.testing.assert_array_equal(log.values, [[1, 2], [np.nan, 3], [np.nan, 4], [5, np.nan]])


def test_renamed_and_optional_columns(read):
    renames = {"time": "stamp", SIGNALS[0]: "wl"}
    log = read("stamp,wl,imu/yaw_rate,a,b\n0,1,2,3,\n1,4,5,6,\n", renames=renames, optional=("a", "b", "c"))
    assert log.names == (*SIGNALS, "a")
    np.testing.assert_array_equal(log.values, [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"Title\n{HEADER}\n0,1,2\n\n1,2,oops\n", "row 5, column imu/yaw_rate: 'oops' is not a number"),
        (f"{HEADER}\n0,1,2\n1,-inf,2\n", "row 3, column left_wheel/velocity: '-inf'"),
        (f"{HEADER}\n0,1e300,2\n", "row 2, column left_wheel/velocity"),
        (f"{HEADER}\n0,True,2\n1,False,2\n", "row 2, column left_wheel/velocity: 'True'"),
        (f"{HEADER}\n0,1,2\n,1,2\n", "row 3, column time: the row has samples but no time"),
        (f"{HEADER}\n0,1,2\n2,1,2\n1,1,2\n", "row 4: time runs backwards"),
        (f"{HEADER}\n01/02/2024,1,2\n", "row 2, column time.*ISO 8601"),
        (f"{HEADER}\n2024-01-02T00:00:00,1,2\n7,1,2\n", "row 3, column time.*ISO 8601"),
        (f"{HEADER}\n0,1,2\n5000000,1,2\n", "time steps by"),
        (f"{HEADER}\n0,5,1,5,2,5\n", "row 2 has more cells"),
        (f"{HEADER}\n0,1,2\n1,1,5,2\n", "row 3 has more cells"),
        (f"Title\n{HEADER}\n0,1,2\n1,1,5,2,5\n", "row 4 has more cells"),
        (HEADER.replace(",", ";") + "\n0,5;1,5;1.234\n", "row 2, column imu/yaw_rate.*thousands"),
        (f'{HEADER}\n0,1,2\n1,"1,2\n', "quote"),
        (f"{HEADER},IMU/yaw_rate\n0,1,2,3\n", "imu/yaw_rate appears more than once, as columns 3, 4"),
        ("time,left_wheel/velocity,gyro\n0,1,2\n", "no column imu/yaw_rate.*'gyro'"),
        (HEADER + "," * 6000, "limit"),
        (HEADER, "no rows"),
        ("", "no header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (np.random.default_rng(0).bytes(4000), "no header"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_refusal_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(QoedError, match=f"log.csv.*{message}"):
        read(content)


def test_rows_keep_their_numbers_deep_in_a_wide_file(read):
    rows = "".join(f"{row},1,2\n" for row in range(1500))
    with pytest.raises(QoedError, match="row 1502, column imu/yaw_rate"):
        read(f"{HEADER}{',x' * 2000}\n{rows}1500,1,bad\n")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(csv_log.LARGEST_FILE + 1)
    with pytest.raises(QoedError, match="the limit is 2 GB"):
        read_csv(tmp_path / "huge.csv", SIGNALS)


@pytest.mark.skipif("QOED_REAL_LOGS" not in os.environ, reason="QOED_REAL_LOGS is not set")
def test_the_real_still_log_loses_only_its_five_repeated_stamps():
    log = read_csv(Path(os.environ["QOED_REAL_LOGS"], "panda_zhaw_static/log.csv"), ["panda_joint2/effort"])
    assert (len(log), log.values[0, 0]) == (1327 - 5, -47.19467)
