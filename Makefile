# Each target builds the environment that it needs, from the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
CHECKS := ruff mypy import-linter pytest pytest-timeout pytest-xdist onnx types-protobuf types-tqdm
DOCS := zensical mkdocstrings-python ruff

.PHONY: demo docs test lint test-gpu test-arm benchmark proto

demo: .venv/data
	$(BIN)/caffe demo

docs: .venv/docs
	$(BIN)/python tools/build_site.py build/manual

# The tests start hundreds of Pythons, and each would compile the source if it may not save bytecode.
test: lint
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: .venv/checks
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-gpu: .venv/checks
	$(BIN)/pytest -q -rs --gpu tests/test_recorded_cases.py tests/gpu/test_on_a_gpu.py tests/forks tests/nets tests/pycaffe

test-arm:
	tools/test-arm $(ARGS)

benchmark: .venv/checks .venv-peers/ready
	$(BIN)/python -m benchmarks --peers .venv-peers/bin/python $(ARGS)

proto: .venv-protoc/ready
	.venv-protoc/bin/python tools/generate_protos.py

.venv/data: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable ".[data]"
	touch $@

.venv/docs: .venv/data
	$(BIN)/python $(INSTALL) $(DOCS)
	touch $@

.venv/checks: .venv/docs
	$(BIN)/python $(INSTALL) torch==2.13.0 --editable ".[all]" $(CHECKS)
	touch $@

# Without its dependencies OpenVINO has no telemetry, and pnnx brings no second torch.
.venv-peers/ready: constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(INSTALL) opencv-python-headless onnxruntime packaging
	.venv-peers/bin/python $(INSTALL) --no-deps openvino ncnn pnnx mnn
	touch $@

.venv-protoc/ready:
	$(PYTHON) -m venv .venv-protoc
	.venv-protoc/bin/python -m pip install --quiet grpcio-tools==1.49.1 "setuptools<80"
	touch $@
