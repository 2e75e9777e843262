PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-long lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/honam demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-long: install
	$(BIN)/pytest -m long -rP

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
