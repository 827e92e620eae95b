PYTHON ?= python3
BIN := .venv/bin
# A file's tests share their runs, so each file stays with one worker.
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile
INSTALLED := .venv/.installed

.PHONY: setup demo test-unit test test-slow test-all lint

setup: $(INSTALLED)

# pip 24.1 and later refuse the metadata of the omegaconf release that fairseq pins.
$(INSTALLED): setup.py pyproject.toml constraints.txt requirements.txt lite/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 10) <= sys.version_info[:2] <= (3, 12) else \
		"Python 3.10 to 3.12 is needed; name one, as in: make setup PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install "pip<24.1" wheel
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/styletx demo

test-unit: setup
	$(PYTEST) tests/unit -m "not slow"

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m slow

test-all: setup
	$(PYTEST)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
