PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint package bytecode

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# An editable install compiles nothing, and where Python may not cache bytecode every process would do it again.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q clinker

# The example archive is too small to repay starting workers, so a small shard size insists on them.
demo: bytecode
	CLINKER_SHARD_BYTES=1000 $(BIN)/clinker run docs/examples/claims/pipeline.yaml --workers 3
	@cat docs/examples/claims/out/claims.csv

test: .venv/installed-dev bytecode
	$(BIN)/pytest --quiet --numprocesses auto --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds dist/, and runs the demo from the wheel alone: in an empty environment, outside this checkout.
package: .venv/installed-dev
	rm -rf dist
	$(BIN)/python -m build --quiet
	.ci/try-wheel dist/*.whl
