PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PY := $(BIN)/python

.PHONY: reports course lab test test-slow test-browser test-install lint benchmark calibration accuracy small-tables audit

reports: .venv/run.stamp
	$(PY) -m nnlab run --out reports

course: .venv/run.stamp
	$(PY) -m nnlab run --course --out out

lab: .venv/run.stamp
	$(PY) -m nnlab init --keep work
	$(PY) -m jupyterlab work

test: .venv/test.stamp
	$(PY) -m pytest -n auto --dist loadfile

test-slow: .venv/test.stamp
	$(PY) -m pytest -n auto -m slow

test-browser: .venv/dev.stamp
	$(PY) -m pytest -m browser

test-install: .venv/dev.stamp
	$(PY) -m pytest -m install

lint: .venv/dev.stamp
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

benchmark: .venv/peers.stamp
	$(PY) -m benchmarks.speed $(ROWS)

calibration: .venv/test.stamp
	$(PY) -m benchmarks.calibration 200 $(PARTS)

accuracy: .venv/test.stamp
	$(PY) -m benchmarks.accuracy

small-tables: .venv/test.stamp
	$(PY) -m benchmarks.small_tables

audit: .venv/test.stamp
	$(PY) -m benchmarks.audit

.venv/run.stamp: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(PY) -m pip install --quiet -r requirements.txt
	touch $@

.venv/test.stamp: .venv/run.stamp
	$(PY) -m pip install --quiet -e ".[test]"
	touch $@

.venv/dev.stamp: .venv/test.stamp
	$(PY) -m pip install --quiet -e ".[dev]"
	touch $@

.venv/peers.stamp: .venv/test.stamp
	$(PY) -m pip install --quiet nbgrader
	touch $@
