# docker compose -f docker/compose.yaml run --rm SERVICE [NAME:=VALUE]...
#
# Humble and Jazzy must never share a network: Jazzy's discovery traffic alone can crash a Humble driver.
# So each robot's service names its distribution. Use the one that the driver runs on.
name: qoed

x-service: &service
  init: true
  stop_grace_period: 40s  # to brake and write the results
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - runs:/home/qoed/work
    - ../config:/home/qoed/work/config:ro

x-humble: &humble
  image: qoed:humble
  pull_policy: build
  build: {context: .., dockerfile: docker/Dockerfile, args: {ROS_DISTRO: humble}}

x-jazzy: &jazzy
  image: qoed:jazzy
  pull_policy: build
  build: {context: .., dockerfile: docker/Dockerfile, args: {ROS_DISTRO: jazzy}}

x-simulated: &simulated
  <<: *service
  network_mode: none

# The profile keeps a bare `docker compose up` off the robots' network.
x-live: &live
  <<: *service
  profiles: [robot]
  network_mode: host
  environment:
    ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    # Fast DDS would send to a driver on this computer through shared memory, which the container cannot reach.
    FASTDDS_BUILTIN_TRANSPORTS: UDPv4

services:
  panda-sim:
    <<: [*simulated, *jazzy]
    entrypoint: /opt/qoed/docker/launch panda sim:=true
  jackal-sim:
    <<: [*simulated, *jazzy]
    entrypoint: /opt/qoed/docker/launch jackal sim:=true
  panda-humble:
    <<: [*live, *humble]
    entrypoint: /opt/qoed/docker/launch panda
  fr3-humble:
    <<: [*live, *humble]
    entrypoint: /opt/qoed/docker/launch panda
  fr3-jazzy:
    <<: [*live, *jazzy]
    entrypoint: /opt/qoed/docker/launch panda
  jackal-humble:
    <<: [*live, *humble]
    entrypoint: /opt/qoed/docker/launch jackal
  jackal-jazzy:
    <<: [*live, *jazzy]
    entrypoint: /opt/qoed/docker/launch jackal

volumes:
  runs:
