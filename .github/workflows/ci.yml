name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.12
      - uses: mamba-org/setup-micromamba@v2
      - run: make test
      - run: make test-humble-python
      - run: make lint-deployment
      - uses: hadolint/hadolint-action@v3.1.0
        with:
          dockerfile: docker/Dockerfile

  docker:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distribution: [humble, jazzy]
    env:
      DISTRIBUTION: ${{ matrix.distribution }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build the image
        run: docker build --build-arg "ROS_DISTRO=$DISTRIBUTION" --tag qoed --file docker/Dockerfile .
      - name: Check that the launch tests will not skip
        run: docker run --rm --network none qoed python -c 'import launch_ros, launch_testing, qoed_msgs.action'
      - name: Test the launch files and the nodes against the sim bridges
        run: >-
          docker run --rm --init --network none --workdir /opt/qoed qoed
          python -m pytest -p no:cacheprovider test/launch test/ros
