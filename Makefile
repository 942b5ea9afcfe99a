PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo lint test test-install test-windows bench reproduce weights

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

# The controller's tests on Windows Python under Wine, but for those that need a browser.
# Needs Debian's wine, wine64 and binutils-mingw-w64-x86-64. Not run in CI.
WINDOWS := $(CURDIR)/build/windows
WINE = WINEPREFIX=$(WINDOWS)/prefix WINEPATH=$(WINDOWS)/Library/bin WINEDEBUG=-all \
	WINEDLLOVERRIDES=ucrtbase=n,b OPENBLAS_NUM_THREADS=1 wine

test-windows: setup
	rm -rf $(WINDOWS)
	CONDA_SUBDIR=win-64 $(CONDA) create --yes --quiet --prefix $(WINDOWS) --channel conda-forge python=3.11
	rm -rf $(WINDOWS)/lib  # to Wine it would hide Lib
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir $(WINDOWS) .
	$(BIN)/python -m pip install --quiet -c constraints.txt --target $(WINDOWS)/Lib/site-packages \
		--platform win_amd64 --only-binary=:all: $(WINDOWS)/*.whl \
		colorama hypothesis playwright psutil pytest tzdata
	# Wine 8 lacks the library from which Rust extensions take their random numbers.
	printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > $(WINDOWS)/random.def
	x86_64-w64-mingw32-ld --shared -e 0 -o $(WINDOWS)/bcryptprimitives.dll $(WINDOWS)/random.def
	$(WINE) winecfg -v win10
	# Under Wine, Python starts only if its standard streams are pipes or a terminal.
	bash -o pipefail -c ': | $(WINE) $(WINDOWS)/python.exe -m pytest -p no:cacheprovider 2>&1 | cat'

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
