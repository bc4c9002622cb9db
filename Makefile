ROBOT ?= panda
RUN := scripts/in-workspace

.PHONY: demo test lint setup lock

# The ROS 2 nodes explore a simulated robot and leave a run folder.
demo: setup
	@$(RUN) python -m qoed_ros.demo $(ROBOT)

test: lint
	OPENBLAS_NUM_THREADS=1 $(RUN) python -m pytest

lint: setup
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy qoed_core qoed_ros

# .venv, ROS 2 and colcon build.
setup:
	@scripts/setup

lock:
	scripts/lock
