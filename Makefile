PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench soak container-test package-test images

run: .venv/.installed
	$(BIN)/polylogit serve --demo $(ARGS)

test: .venv/.installed-dev
	$(BIN)/python -m compileall -q service  # once, and not in each process that the tests start
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python -m compileall -q service  # as pip has done for the peers
	$(BIN)/python -m benchmarks $(ARGS)

soak: .venv/.installed-dev
	POLYLOGIT_SOAK=1 $(BIN)/pytest --capture=no --quiet tests/soak $(ARGS)

container-test:
	scripts/container-test.sh

package-test:
	PYTHON=$(PYTHON) scripts/package-test.sh

images: .venv/.installed-dev
	$(BIN)/python -m scripts.make_images

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed
