export QUORATE_CACHE ?= $(HOME)/.cache/quorate-etcd
BIN := $(QUORATE_CACHE)/venv/bin
export PATH := $(BIN):$(PATH)

AS_ROOT := tools/setup-as-root
LAB := env PYTHONPATH=tests python3 -m lab
PYTEST_ARGS ?=

.PHONY: help setup lint test clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

setup: ## Install packages, Python tools and the lab's programs (asks for root)
	@tools/setup

lint: setup ## Run ruff, mypy and ansible-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=tests $(BIN)/mypy --package lab
	ANSIBLE_COLLECTIONS_PATH="$$($(LAB) collections-path)" $(BIN)/ansible-lint --offline --profile production

test: lint ## Lint, then run the unit and integration tests
	$(AS_ROOT) $(BIN)/pytest -m "not slow" tests/unit tests/integration $(PYTEST_ARGS)

clean: ## Remove labs that a killed run left behind
	$(AS_ROOT) $(LAB) clean
