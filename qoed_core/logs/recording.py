"""A run's recording: a rosbag2 folder in MCAP that carries its own message definitions. It needs no ROS."""

from __future__ import annotations

import array
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from qoed_core.errors import QoedError
from qoed_core.logs.log import Log, join

RECORDING = "recording"
OBSERVATIONS = "qoed_msgs/msg/Observations"


class RecordingWriter:
    """`definitions` holds the text of each .msg file that is not among ROS's common ones, by its type's name."""

    def __init__(self, folder: Path, definitions: Mapping[str, str]) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        for name, text in definitions.items():
            self._types.register(get_types_from_msg(text, name))
        self._connections: dict[str, Connection] = {}
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()

    def write(self, topic: str, type_name: str, stamp: int, message: Any) -> None:
        """`stamp` is in nanoseconds, and `message` is rclpy's.

        rclpy's own serializer is not used, since it leaves uninitialised memory after a message with empty arrays.
        """
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, type_name, typestore=self._types)
        self._writer.write(self._connections[topic], stamp, self._types.serialize_cdr(_plain(message), type_name))

    def close(self) -> None:
        self._writer.close()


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


def read_recording(folder: Path) -> Log:
    """Every sample of a run, in seconds from its start."""
    try:
        with AnyReader([folder]) as reader:
            logs = [
                observations_log(reader.deserialize(data, OBSERVATIONS))
                for connection, _, data in reader.messages()
                if connection.msgtype == OBSERVATIONS
            ]
    except (AnyReaderError, OSError) as error:
        raise QoedError(f"Cannot read the recording {folder}: {error}") from error
    if not logs:
        raise QoedError(f"{folder} holds no {OBSERVATIONS}. Give the `{RECORDING}` folder of a run.")
    log = join(logs)
    return Log(log.time, log.names, log.values, str(folder))
