"""One package, two ways to install it: pip gives the `qoed` command, and colcon adds the ROS 2 nodes.

The metadata lives here because colcon, and the setuptools of ROS 2 Humble, do not read it from pyproject.toml.
"""

import os
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

MANIFEST = ElementTree.parse("package.xml")
NODES = ["gateway", "recorder", "parameter_estimator", "dynamics_updater", "exploration_policy"]
BRIDGES = ["panda_sim", "jackal_sim"]


def shared(pattern: str) -> list[tuple[str, list[str]]]:
    """Install the matching files at the same path under share/qoed."""
    return [(f"share/qoed/{path.parent.as_posix()}", [path.as_posix()]) for path in sorted(Path().glob(pattern))]


scripts = ["qoed = qoed_core.cli.main:main"]
data_files = [
    ("share/ament_index/resource_index/packages", ["resource/qoed"]),
    ("share/qoed", ["package.xml"]),
    *shared("launch/*.launch.py"),
    *shared("config/**/*.yaml"),
]
options = {}

# colcon sets this variable. ROS looks for executables in lib/qoed, where their generic names stay off the PATH.
if "COLCON" in os.environ:
    scripts += [f"{name} = qoed_ros.nodes.{name}:main" for name in NODES]
    scripts += [f"{name} = qoed_ros.bridges.{name}:main" for name in BRIDGES]
    data_files.append(("bin", ["scripts/qoed"]))
    options = {"install": {"install_scripts": "$base/lib/qoed"}, "develop": {"script_dir": "$base/lib/qoed"}}

setup(
    name="qoed",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=find_namespace_packages(include=["qoed_core*", "qoed_ros*"]),
    include_package_data=True,
    data_files=data_files,
    entry_points={"console_scripts": scripts},
    options=options,
    python_requires=">=3.10",
    install_requires=[
        "jinja2>=3.0",
        "matplotlib>=3.8",
        "mcap>=1.6",
        "msgspec>=0.19",
        "mujoco>=3.17,<4; python_version < '3.11'",
        "mujoco>=4.2,<5; python_version >= '3.11'",
        "numpy>=1.26",
        "pandas>=2.2",
        "pyyaml>=5.4",
        "rich>=13",
        "rosbags>=0.10",
        "scipy>=1.13",
        "threadpoolctl>=3.1",
    ],
    # colcon runs pytest only for a package that names it, and otherwise passes with no test run.
    extras_require={"learning": ["torch>=2.4"], "test": ["pytest>=8.4,<9"]},
)
