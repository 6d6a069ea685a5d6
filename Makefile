PYTHON ?= python3.15
CORES ?= all
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: all install install-neural report resume test test-system lint settings kernel-list benchmark

all: install
	$(BIN)/stereogaze run $(ARGS) --cores $(CORES)

install: .venv/.installed

install-neural: .venv/.installed-neural

report: all
	$(BIN)/stereogaze run $(ARGS) --report report.html

resume: install
	$(BIN)/stereogaze run --resume $(ARGS) --cores $(CORES)

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile

# Installs from a wheel and from git, and starts a Slurm of its own, which needs root.
test-system: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile -m system

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Regenerates config/config.yaml, the schema and docs/settings.md from the typed configuration.
settings: install
	$(BIN)/python -m stereogaze.study.config_reference

# Regenerates the list of the kernels that `stereogaze score` compiles in parallel.
kernel-list: install
	$(BIN)/python -m stereogaze.cli.precompile --update-list

benchmark: .venv/.installed-dev
	$(BIN)/python -m benchmarks.run $(ARGS)

.venv/.installed: envs/requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m stereogaze.cli.precompile
	touch $@

.venv/.installed-dev: .venv/.installed envs/requirements-dev.txt
	$(BIN)/python -m pip install --quiet --requirement envs/requirements-dev.txt
	touch $@

.venv/.installed-neural: .venv/.installed envs/requirements-neural.txt
	$(BIN)/python -m pip install --quiet --requirement envs/requirements-neural.txt
	touch $@
