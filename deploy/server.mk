# The protocol and the spectrometer PC. Included by the top-level Makefile.

.PHONY: stubs check-protos test-py38 server-bundle test-wine

PROTOS := $(wildcard protos/ramanscout_shared/v1/*.proto)
SERVICES := protos/ramanscout_shared/v1/spectrometer.proto

# Stubs from the last generator that Windows 7's runtime accepts load on every later one too.
# It pins protobuf, hence an environment of its own.
.venv-stubs/installed:
	$(PYTHON) -m venv .venv-stubs
	.venv-stubs/bin/python -m pip install --quiet grpcio-tools==1.70.0
	touch $@

PROTOC := .venv-stubs/bin/python -m grpc_tools.protoc -Iprotos
generate = $(PROTOC) --python_out=$(1) --pyi_out=$(1) $(PROTOS) \
	&& $(PROTOC) --grpc_python_out=$(1) $(SERVICES)

stubs: .venv-stubs/installed
	$(call generate,shared)

check-protos: setup .venv-stubs/installed
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos
	rm -rf build/stubs && mkdir -p build/stubs
	$(call generate,build/stubs)
	diff -r -x __init__.py -x __pycache__ build/stubs/ramanscout_shared/v1 shared/ramanscout_shared/v1 \
		|| { echo "The stubs are stale: run 'make stubs'."; exit 1; }

# mamba and conda work too.
CONDA ?= micromamba

.venv-py38/installed: deploy/constraints-py38.txt
	rm -rf .venv-py38
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.venv-py38 --channel conda-forge python=3.8 pip
	touch $@

# Tests the spectrometer PC's own wheel, with nothing of the controller beside it.
test-py38: setup .venv-py38/installed
	rm -rf build/py38
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir build/py38 ./server_spectrometer
	.venv-py38/bin/python -m pip install --quiet -c deploy/constraints-py38.txt pytest build/py38/*.whl
	.venv-py38/bin/python -m pip install --quiet --no-deps --force-reinstall build/py38/*.whl
	.venv-py38/bin/python -m pytest --confcutdir tests/server tests/server

server-bundle: setup
	$(BIN)/python deploy/bundle.py

# Needs Debian's wine, wine64, libwine-dev and mingw-w64-tools. Not run in CI.
WINE_BUILD := $(CURDIR)/build/wine

$(WINE_BUILD)/python/python.exe:
	CONDA_SUBDIR=win-64 $(CONDA) create --yes --quiet --prefix $(@D) --channel conda-forge python=3.8
	rm -rf $(@D)/lib  # to Wine it would hide Lib

test-wine: setup $(WINE_BUILD)/python/python.exe
	$(BIN)/python deploy/bundle.py --target py38-win64 --out $(WINE_BUILD)
	$(BIN)/python -m zipfile --extract $(WINE_BUILD)/ramanscout-server-py38-win64.zip $(WINE_BUILD)
	x86_64-w64-mingw32-widl -t -I /usr/include/wine/wine/windows \
		-L /usr/lib/x86_64-linux-gnu/wine/x86_64-windows \
		-o $(WINE_BUILD)/winx32.tlb tests/server/wine/winx32.idl
	$(BIN)/python -m tests.server.wine.check $(WINE_BUILD)
