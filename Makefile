# Every target makes the virtual environment that it needs, from the versions in constraints.txt.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: demo test install lint test-faults test-cluster test-gpu test-wheel bench results peers

demo: $(READY)
	$(BIN)/shorttune search --dataset demo --space demo --trials 12 --seeds 5 --local
	$(BIN)/shorttune export --name demo -o runs/demo/best.yaml
	$(BIN)/shorttune final --config runs/demo/best.yaml --local

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-faults: $(READY)
	$(BIN)/pytest -m faults tests/faults

test-cluster: $(READY)
	$(BIN)/pytest -m cluster tests/cluster

test-gpu: $(READY)
	$(BIN)/python -m benchmarks.gpu_check $(FLAGS)

test-wheel: $(READY)
	scripts/check-wheel.sh $(BIN)/python

bench: $(READY)
	$(BIN)/python -m benchmarks $(ROWS)

results: $(READY)
	$(BIN)/python -m benchmarks.results $(ROWS)

peers: $(READY)
	$(BIN)/python -m benchmarks.peers $(if $(DATA),--data $(DATA))

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@test -x $(BIN)/python || $(PYTHON) -m venv $(VENV) || { echo "Install Python $(VERSION), or give its path: make PYTHON=PATH" >&2; exit 1; }
	@$(BIN)/python --version | grep -qF " $(VERSION)." || { echo "$(VENV) is not of Python $(VERSION). Delete it, and run make again." >&2; exit 1; }
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
