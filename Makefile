PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow test-long test-ray gpu docs lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/honam demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'slow and not long'

test-long: install
	$(BIN)/pytest -m long -rfP --show-capture=stdout
	FUZZ_EFFORT=20 $(BIN)/pytest -m fuzz -rfP --show-capture=stdout

# In a network namespace that has only loopback, since Ray's defaults can reach for outside addresses.
test-ray: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[ray]'
	unshare --net --map-root-user sh -c 'ip link set lo up && $(BIN)/pytest -m ray'

gpu: install
	$(BIN)/pytest -k cuda
	$(BIN)/python -m benchmarks.gpu

docs: install
	$(BIN)/python -m tests.docs.update

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
