PYTHON ?= python3
BIN := .venv/bin
UV_VERSION := 0.13.15
UV := $(or $(shell command -v uv),.tools/bin/uv)
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Many containers set it, and each job would then compile the whole package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test test-all test-gpu test-slow test-slurm test-vllm test-wheel lint generated pins

setup: .venv/.installed

demo: setup
	@$(BIN)/vlb run config/config.yaml

# Files are handed out in the order that tests/conftest.py gives them.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test: setup
	$(PYTEST)

test-slow: setup
	$(PYTEST) -m slow

# Both of the above in one session, so that they share their studies and no core waits between them.
test-all: setup
	$(PYTEST) -m "not slurm and not gpu and not vllm"

# Every CUDA path, with tiny random weights. VLB_TEST_DEVICE=cpu rehearses it without a GPU.
test-gpu: setup
	HF_HUB_OFFLINE=1 $(BIN)/pytest -m gpu tests/gpu

# Starts a one-node SLURM, which takes root and Debian's slurmctld, slurmd, slurm-client and munge.
test-slurm: setup
	tests/slurm.sh env OMP_NUM_THREADS=1 $(BIN)/pytest -m slurm tests/workflow/test_slurm.py

# A real vLLM server on the CPU: make test-vllm VLLM=/path/to/vllm. It is no part of CI.
test-vllm: setup
	$(BIN)/pytest -m vllm tests/real_vllm

test-wheel: setup
	tests/wheel.sh $(UV)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# The config's JSON schema and docs/reference/config.md, from the settings classes.
generated: setup
	$(BIN)/python scripts/describe_config.py

# envs/requirements.txt and the conda environments, from pyproject.toml.
pins: setup
	$(BIN)/python scripts/pin.py $(UV)

.venv/.installed: envs/requirements.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r envs/requirements.txt
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv==$(UV_VERSION) \
		|| $(PYTHON) -m pip install --quiet --upgrade --target .tools uv==$(UV_VERSION)
