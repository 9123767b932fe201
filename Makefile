PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.ready

.PHONY: run lab test lint notebooks bench-tools

run: $(READY)  ## run every experiment in experiments.yaml and write runs/index.html
	$(BIN)/kmlab run

lab: $(READY)  ## open the notebooks in JupyterLab
	$(BIN)/jupyter lab notebooks

test: $(READY)  ## the tests, and the notebooks against their stored outputs
	$(BIN)/pytest -n auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: $(READY)  ## store fresh outputs in the notebooks after a deliberate change
	$(BIN)/kmlab refresh

bench-tools: $(READY)  ## the peers that benchmarks/ runs against
	$(BIN)/python -m pip install -c constraints.txt -e ".[bench]"

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
