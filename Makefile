PYTHON ?= python3
# `make install TORCH=cpu` takes a build of torch without CUDA, which is several gigabytes smaller.
TORCH :=
# The release that the tested torch requires.
TRITON := 3.7.1
BIOME := 2.6.12
OIDC_PROVIDER := 9.16.1
AXE := 4.14.1
BIN := .venv/bin

.PHONY: install install-npm demo test test-slow test-long test-ray test-triton test-floors gpu docs site lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifneq ($(TORCH),)
	sh deploy/install-torch.sh $(BIN)/pip $(TORCH)
endif
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The OpenID provider that sign-on is tested against, and the checker of the console's accessibility.
install-npm: .venv/npm/$(OIDC_PROVIDER)-$(AXE)

.venv/npm/$(OIDC_PROVIDER)-$(AXE): | install
	npm install --silent --ignore-scripts --prefix .venv/npm oidc-provider@$(OIDC_PROVIDER) axe-core@$(AXE)
	touch $@

demo: install
	$(BIN)/honam demo --simulate

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-slow: install install-npm
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'slow and not long'

test-long: install install-npm
	$(BIN)/pytest -m long -rfP --show-capture=stdout
	FUZZ_EFFORT=20 $(BIN)/pytest -m fuzz -rfP --show-capture=stdout

# In a network namespace that has only loopback, since Ray's defaults can reach for outside addresses.
test-ray: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[ray]'
	unshare --net --map-root-user sh -c 'ip link set lo up && $(BIN)/pytest -m ray'

# Triton goes in a folder of its own, so that the other tests run without it. A CUDA build of torch brings its own.
test-triton: install .venv/triton-$(TRITON)
	TRITON_INTERPRET=1 PYTHONPATH=$(CURDIR)/.venv/triton-$(TRITON) $(BIN)/pytest --numprocesses 2 -m triton

.venv/triton-$(TRITON): | install
	$(BIN)/pip install --quiet --no-deps --target $@ triton==$(TRITON)

test-floors: install install-npm
	bash .ci/floors.sh

gpu: install
	$(BIN)/pytest -k cuda -m 'not long and not ray'
	$(BIN)/python -m benchmarks.gpu

docs: install
	$(BIN)/python -m tests.docs.update
	$(BIN)/python -m tests.docs.screenshots

# From scratch each time, since Sphinx warns only about the pages that it reads again.
site: install
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs --doctree-dir .sphinx_cache --fresh-env . site

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@$(BIOME) ci --error-on-warnings
