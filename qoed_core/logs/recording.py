"""A run's recording: a rosbag2 folder in MCAP that carries its own message definitions. It needs no ROS.

The file has no chunks, like one from rosbag2's `fastwrite` preset. Each message is therefore readable as soon as it is
written, and the writer keeps no index that would grow with the run.
"""

from __future__ import annotations

import array
import itertools
import os
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml
from mcap.exceptions import EndOfFile, McapError
from mcap.reader import NonSeekingReader
from mcap.writer import Writer
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from qoed_core.errors import QoedError
from qoed_core.logs.log import Log, join
from qoed_core.logs.recording_paths import MCAP_FILE, RECORDING

OBSERVATIONS = "qoed_msgs/msg/Observations"
_BATCHES_A_PIECE = 200
_LARGEST_MESSAGE = 200_000_000  # bytes


class RecordingWriter:
    """`definitions` holds the text of each .msg file that is not among ROS's common ones, by its type's name."""

    def __init__(self, folder: Path, definitions: Mapping[str, str]) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        for name, text in definitions.items():
            self._types.register(get_types_from_msg(text, name))
        self._channels: dict[tuple[str, str], int] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first = self._last = 0
        self._folder, self._intact = folder, True
        with self._writing():
            folder.mkdir()
            self._file = (folder / MCAP_FILE).open("xb")
            self._writer = Writer(self._file, use_chunking=False, enable_data_crcs=True)
            self._writer.start("ros2")

    def write(self, topic: str, type_name: str, stamp: int, message: Any) -> None:
        """On return, the message outlives this process. `stamp` is in nanoseconds, and `message` is rclpy's.

        rclpy's own serializer is not used, since it leaves uninitialised memory after a message with empty arrays.
        """
        if not self._intact:  # Whatever followed a torn message would be read as the rest of it.
            return
        key, data = (topic, type_name), bytes(self._types.serialize_cdr(_plain(message), type_name))
        with self._writing():
            if key not in self._channels:
                definition, _ = self._types.generate_msgdef(type_name, ros_version=2)
                schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
                self._channels[key] = self._writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})
            self._writer.add_message(self._channels[key], stamp, data, stamp)
            self._file.flush()
        self._first, self._last = self._first if self._counts else stamp, stamp
        self._counts[key] += 1

    def sync(self) -> None:
        """Make what was written outlive a power cut too."""
        with self._writing():
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Make the folder a rosbag2. After a failed write it is left as it is, which `read_recording` accepts."""
        try:
            if self._intact:
                metadata = yaml.safe_dump(self._metadata())
                with self._writing():
                    self._writer.finish()
                    self._file.flush()
                    self.sync()
                    (self._folder / "metadata.yaml").write_text(metadata, encoding="utf-8")
        finally:
            with suppress(OSError):
                self._file.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._intact = False
            raise QoedError(f"Cannot write the recording {self._folder}: {error.strerror}.") from error

    def _metadata(self) -> dict[str, object]:
        """Version 5 is Humble's, and later distributions read it."""

        def extent() -> dict[str, object]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first},
                "duration": {"nanoseconds": self._last - self._first},
                "message_count": self._counts.total(),
            }

        common = {"serialization_format": "cdr", "offered_qos_profiles": ""}
        information = {
            "version": 5,
            "storage_identifier": "mcap",
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [MCAP_FILE],
            "files": [{"path": MCAP_FILE, **extent()}],
            "topics_with_message_count": [
                {"topic_metadata": {"name": topic, "type": type_name, **common}, "message_count": count}
                for (topic, type_name), count in self._counts.items()
            ],
            **extent(),
        }
        return {"rosbag2_bagfile_information": information}


def _plain(value: Any) -> Any:
    """A message, or a field of one, with NumPy's arrays in place of Python's."""
    if hasattr(value, "get_fields_and_field_types"):
        return SimpleNamespace(**{name: _plain(getattr(value, name)) for name in value.get_fields_and_field_types()})
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return np.asarray(value) if isinstance(value, array.array) else value


def observations_log(message: Any) -> Log:
    """The samples of an Observations message, whether rclpy or rosbags decoded it."""
    time = np.array(message.time)
    return Log(time, tuple(message.names), np.reshape(message.values, (len(time), len(message.names))))


def read_recording(path: Path) -> Log:
    """Every whole batch of samples, in seconds from the run's start, whether or not the recording was closed."""
    return join(list(read_pieces(path)))


def read_pieces(path: Path) -> Iterator[Log]:
    """The same, about ten seconds at a time."""
    batches = map(observations_log, _observations(path))
    while piece := list(itertools.islice(batches, _BATCHES_A_PIECE)):
        yield replace(join(piece), source=str(path))


def recorded_run_id(path: Path) -> str:
    return str(next(_observations(path)).run_id)


def _observations(path: Path) -> Iterator[Any]:
    file = next((each for each in (path / RECORDING / MCAP_FILE, path / MCAP_FILE, path) if each.is_file()), None)
    if file is None:
        raise QoedError(f"{path} is not a file, and holds no {MCAP_FILE}. Give a CSV file, or a ROS run's folder.")
    types, found = get_typestore(Stores.EMPTY), False
    try:
        # A file that was not closed ends inside a record, or before its footer.
        with file.open("rb") as stream, suppress(EndOfFile, struct.error):
            reader = NonSeekingReader(stream, validate_crcs=True, record_size_limit=_LARGEST_MESSAGE)
            for schema, _, message in reader.iter_messages(log_time_order=False):
                if schema and schema.name == OBSERVATIONS:
                    if not found:
                        types.register(get_types_from_msg(schema.data.decode(), OBSERVATIONS))
                    found = True
                    yield types.deserialize_cdr(message.data, OBSERVATIONS)
    except OSError as error:
        raise QoedError(f"Cannot read the recording {file}: {error.strerror}.") from error
    except (McapError, SerdeError, TypesysError, ValueError) as error:
        raise QoedError(f"{file} is damaged, or is not an MCAP file: {error}") from error
    if not found:
        raise QoedError(f"{file} holds no {OBSERVATIONS}. Give the folder of a run that got samples.")
