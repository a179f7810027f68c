# Each target first sets up .venv with an editable install of this checkout.
SUPPORTED := import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])
PYTHON ?= $(shell for p in python3 python3.12 python3.11; do \
	$$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

.PHONY: example test lint bench

example: .venv/core
	$(BIN)/metta-py metta/rules.metta

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(or $(PYTHON),$(error Python 3.11 or 3.12 is needed; name it with PYTHON=path)) -m venv .venv

# The install holds a copy of the .metta modules, so a change to them installs again.
.venv/core .venv/dev .venv/bench: .venv/%: pyproject.toml $(wildcard pln_thrml_ext/*.metta) | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.$(filter-out [core],[$*])'
	touch $@
