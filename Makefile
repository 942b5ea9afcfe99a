PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo lint test test-install bench reproduce weights

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

demo: setup
	$(BIN)/ramanscout demo

lint: setup check-protos
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2

# Installs a wheel and a git URL into empty environments, and runs the demo from each.
test-install: setup
	$(BIN)/python -m tests.installing

# All benchmarks, or some: make bench ONLY="slads scout.points"
bench: setup
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[peers]"
	$(BIN)/python -m benchmarks $(ONLY)

reproduce: setup
	$(BIN)/python -m benchmarks.reproduce build/papers

# The shipped samplers, from generated shapes alone. The scout takes over an hour on one core.
weights: setup
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[train]"
	$(BIN)/python -m ramanscout.sampling.learning slads
	$(BIN)/python -m ramanscout.sampling.learning scout

include deploy/server.mk
