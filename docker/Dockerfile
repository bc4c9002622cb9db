# docker build --build-arg ROS_DISTRO=humble --tag qoed:humble --file docker/Dockerfile .
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base

WORKDIR /opt/qoed
COPY package.xml ./
COPY qoed_msgs/package.xml qoed_msgs/
# Ubuntu and ROS serve only the latest release of a package, so a pinned one would soon be gone.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-dev python3-venv \
    && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install --default-yes --ignore-src --from-paths . qoed_msgs \
    && rm -rf /var/lib/apt/lists/*

# scripts/setup installs the locked Python packages into .venv and runs colcon build.
COPY . .
RUN PIP_NO_CACHE_DIR=1 QOED_LOCK="requirements/$ROS_DISTRO.txt" /ros_entrypoint.sh scripts/setup \
    && useradd --uid 10001 --create-home qoed \
    && install --directory --owner qoed --group qoed /home/qoed/work

USER 10001
# The whole working directory is the volume, so that a run with a relative out:= outlives its container too.
WORKDIR /home/qoed/work
VOLUME /home/qoed/work
# On SIGTERM, ros2 launch exits at once, and the nodes would die with the container before they could brake.
STOPSIGNAL SIGINT
ENTRYPOINT ["/ros_entrypoint.sh", "/opt/qoed/scripts/with-ros"]
CMD ["ros2", "launch", "--noninteractive", "qoed", "panda.launch.py", "sim:=true"]
