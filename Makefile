PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-slow test-all test-smoke campaign lint

demo: $(VENV)/.installed
	@$(BIN)/python examples/demo.py

test: $(VENV)/.dev
	$(PYTEST) -m 'not slow'

test-slow: $(VENV)/.dev
	$(PYTEST) -m slow

test-all: $(VENV)/.dev
	$(PYTEST)

test-smoke: $(VENV)/.dev
	$(PYTEST) -m 'not slow' --smoke

campaign: $(VENV)/.dev
	scripts/with-postgres $(BIN)/python tests/system/campaign --resume .campaign.jsonl

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	@touch $@
