# The protocol and the spectrometer PC. Included by the top-level Makefile.

.PHONY: stubs check-protos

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
