"""Reading parameter values from a MuJoCo model, and writing them back."""

from collections.abc import Mapping
from xml.etree import ElementTree

import mujoco
import numpy as np

from qoed_core.arrays import Array
from qoed_core.parameters.inertia import COLUMNS, QUANTITIES, ROWS

JOINT_ATTRIBUTES = {"friction": "frictionloss", "damping": "damping"}


def rotation_matrix(quaternion: Array) -> Array:
    """MuJoCo's (w, x, y, z) as a matrix."""
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)


def read_inertial(model: mujoco.MjModel, name: str) -> Array:
    """A body's ten inertial parameters, in its own frame."""
    body = model.body(name)
    axes = rotation_matrix(body.iquat)
    return np.concatenate([body.mass, body.ipos, (axes * body.inertia @ axes.T)[ROWS, COLUMNS]])


def with_values(xml: str, values: Mapping[str, float]) -> str:
    """The MJCF text with these values in it, to full precision, and all else as it was.

    Inertials, friction and damping go to their bodies and joints. What MuJoCo has no field for, such as a torque
    sensor's offset, becomes a `<custom><numeric>` under the parameter's name.
    """
    root = ElementTree.fromstring(xml, ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True)))
    left = {name: repr(float(value)) for name, value in values.items()}
    for body in root.iter("body"):
        names = [f"{body.get('name')}.{quantity}" for quantity in QUANTITIES]
        if all(name in left for name in names):
            mass, *rest = (left.pop(name) for name in names)
            for old in body.findall("inertial"):
                body.remove(old)
            attributes = {"mass": mass, "pos": " ".join(rest[:3]), "fullinertia": " ".join(rest[3:])}
            body.insert(0, ElementTree.Element("inertial", attributes))
        for joint in body.findall("joint"):
            for quantity, attribute in JOINT_ATTRIBUTES.items():
                if (name := f"{joint.get('name')}.{quantity}") in left:
                    joint.set(attribute, left.pop(name))
    for custom in root.findall("custom"):
        for old in [numeric for numeric in custom.findall("numeric") if numeric.get("name") in left]:
            custom.remove(old)
    if left:
        custom = ElementTree.SubElement(root, "custom")
        custom.extend(ElementTree.Element("numeric", name=name, data=data) for name, data in left.items())
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"
