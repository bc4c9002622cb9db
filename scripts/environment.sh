# shellcheck shell=bash
# Sourced by the other scripts: activates .venv and ROS 2. A ROS that is already sourced wins over the wheels.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv

if [[ -n ${ROS_DISTRO:-} && -n ${AMENT_PREFIX_PATH:-} && :$AMENT_PREFIX_PATH: != *:"$venv":* ]]; then
  ros=$ROS_DISTRO
else
  ros=wheels
fi

activate() {
  export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
  if [[ $ros == wheels ]]; then
    export AMENT_PREFIX_PATH=$venv
  fi
}
