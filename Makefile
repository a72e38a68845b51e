PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/has-app
	$(BIN)/sageadvice demo

test: .venv/has-tests
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

lint: .venv/has-linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install $(PINS) --editable .
	touch $@

.venv/has-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install $(PINS) --editable '.[test]'
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium \
		|| echo "No Chromium could be had, so the browser tests will skip."
	touch $@

.venv/has-linters: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install $(PINS) --editable '.[lint]'
	touch $@
