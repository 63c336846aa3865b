PYTHON ?= python3
BIN := .venv/bin
# A command to run tests and the demo under, such as a network sandbox.
RUN ?=

.PHONY: setup demo test test-cluster lint lock

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/adsray download
	touch $@

demo: setup
	$(RUN) $(BIN)/adsray demo

test: setup
	$(RUN) $(BIN)/pytest

# The drills of docs/clusters.md. They need SeaweedFS, which .ci/run puts in .venv/tools.
test-cluster: setup
	PATH="$$PATH:$(CURDIR)/.venv/tools/bin" $(RUN) $(BIN)/pytest tests/cluster

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Pins what .venv holds now. The +cpu of a local torch build is no part of its version elsewhere.
lock:
	echo "# The versions that the tests ran on. Written by \`make lock\`." > constraints.txt
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' >> constraints.txt
