ROBOT ?= panda
RUN := scripts/in-workspace
PYTEST_ARGS ?= --numprocesses 2 --dist loadfile

.PHONY: demo test test-humble-python lint lint-deployment setup lock

# The ROS 2 nodes explore a simulated robot and leave a run folder.
demo: setup
	@$(RUN) python -m qoed_ros.demo $(ROBOT)

# Humble always checks the types of a message's fields. Jazzy has to be asked.
test: lint
	OPENBLAS_NUM_THREADS=1 ROS_PYTHON_CHECK_FIELDS=1 $(RUN) python -m pytest $(PYTEST_ARGS)

# The core's tests on Python 3.10, NumPy 1.26 and MuJoCo 3.17.
test-humble-python:
	scripts/test-humble-python $(PYTEST_ARGS)

lint: setup
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy qoed_core qoed_ros

# The Docker files, the GitHub workflow and the shell scripts.
lint-deployment:
	scripts/lint-deployment

# .venv, ROS 2 and colcon build.
setup:
	@scripts/setup

lock:
	scripts/lock
