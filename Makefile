PYTHON ?= python3
BIN = .venv/bin
SEEDS ?= 0 20

.PHONY: demo test fuzz lint benchmarks reference clean

demo: .venv/has-dfc
	$(BIN)/python examples/perceptron/run.py out/perceptron

test: .venv/has-test
	$(BIN)/python -m pytest -q -n 2

fuzz: .venv/has-test
	PYTHONPATH=tests $(BIN)/python -m fuzz $(SEEDS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright
	$(BIN)/lint-imports

benchmarks: .venv/has-bench
	$(BIN)/python -m benchmarks

reference: .venv/has-dfc
	$(BIN)/python docs/generate.py

clean:
	rm -rf .venv out

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-dfc: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-dfc
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
