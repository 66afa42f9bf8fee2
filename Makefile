PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: serve test lint bench docs pictures check-installs check-lowest

serve: .venv/.app
	$(BIN)/regulens serve $(ARGS)

test: .venv/.test
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

bench: .venv/.test .venv/.peers
	$(BIN)/python benchmarks/run.py $(ARGS)

docs: .venv/.app
	$(BIN)/python docs/settings_reference.py > docs/settings.md
	$(BIN)/python docs/columns_reference.py > docs/columns.md
	$(BIN)/python docs/api_reference.py > docs/api.md

pictures: .venv/.test
	$(BIN)/python docs/pictures.py $(ARGS)

check-installs: .venv/.test
	$(BIN)/python -m pytest -n 2 tests/check_installs.py

check-lowest: .venv/.app
	PYTHON=$(CURDIR)/$(BIN)/python .ci/check-lowest

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not sys.version.startswith("$(PYTHON_VERSION)."))' || { \
		echo "regulens needs Python $(PYTHON_VERSION), the latest that pybigtools is built for."; \
		echo "Install it, or name it with: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

# One stamp for each extra of pyproject.toml.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$*]'
	touch $@
