"""The environments, by name."""

from qoed_core.studies.arm_environment import PandaEnvironment
from qoed_core.studies.base_environment import JackalEnvironment
from qoed_core.studies.environment import Environment

ENVIRONMENTS: dict[str, Environment] = {
    each.name: each for each in (PandaEnvironment(), JackalEnvironment("flat"), JackalEnvironment("rough"))
}
