PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt --editable

.PHONY: demo service install test lint

demo: service
	$(BIN)/keymark demo

# Only what a server needs.
service: .venv/.installed

# The same, and what the papers' models need.
install: .venv/.papers

test: .venv/.dev
	@scripts/install-test-services
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) scripts/check-python
	@echo "[1/4] Creating the environment in .venv"
	@$(PYTHON) -m venv .venv
	@echo "[2/4] Installing torch"
	@scripts/install-torch $(BIN)/python
	@echo "[3/4] Installing Keymark"
	@$(INSTALL) .
	@echo "[4/4] Fetching and preparing the grader's encoder (370 MB, once)"
	@$(BIN)/python -c 'import grader; grader.Grader.load()'
	@touch $@

.venv/.papers .venv/.dev: .venv/.%: .venv/.installed
	@echo "Installing the extra '$*'"
	@$(INSTALL) '.[$*]'
	@touch $@
