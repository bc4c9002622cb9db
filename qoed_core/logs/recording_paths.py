"""Where a run keeps its recording. Commands that read none are spared loading the libraries that do."""

from pathlib import Path

RECORDING = "recording"
MCAP_FILE = f"{RECORDING}.mcap"


def is_recording(path: Path) -> bool:
    """Whether the path is meant as a run folder, its recording, or the MCAP file in that."""
    return path.is_dir() or path.suffix == ".mcap"
