PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint

demo: install
	$(BIN)/keymark demo

install: .venv/.installed

test: install
	@scripts/install-test-services
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	@echo "[1/4] Creating the environment in .venv"
	@$(PYTHON) -m venv .venv
	@echo "[2/4] Installing torch"
	@scripts/install-torch $(BIN)/python
	@echo "[3/4] Installing Keymark"
	@$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	@echo "[4/4] Fetching and preparing the grader's encoder (370 MB, once)"
	@$(BIN)/python -c 'import grader; grader.Grader.load()'
	@touch $@
