PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint kafka docs lock models

demo: $(VENV)/.installed
	@$(BIN)/stilltrue demo

test: $(VENV)/.developing
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One Apache Kafka node on 127.0.0.1:9092, until Ctrl-C. Needs Java 17 and Maven.
kafka: $(VENV)/.installed
	$(BIN)/python -m stilltrue.infra.deploy.broker

# The pages that are generated from the code.
docs: $(VENV)/.developing
	$(BIN)/python -m tests.generated

# The adapters and their thresholds, again from training/data. Needs PyTorch.
models: $(VENV)/.installed
	$(BIN)/python -m training
	$(BIN)/python -m training.calibration

lock: $(VENV)/.developing
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[server]'
	@touch $@

$(VENV)/.developing: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[all,dev]'
	@touch $@ $(VENV)/.installed
