export QUORATE_CACHE ?= $(HOME)/.cache/quorate-etcd
BIN := $(QUORATE_CACHE)/venv/bin
export PATH := $(BIN):$(PATH)

AS_ROOT := tools/setup-as-root
PYTHON := env PYTHONPATH=tests $(BIN)/python
LAB := $(PYTHON) -m lab
# Each worker has a lab of its own. Tests spend much of their time waiting for etcd, so two cores feed three.
WORKERS ?= 3
PYTEST_ARGS ?=
PYTEST = $(AS_ROOT) $(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadgroup $(PYTEST_ARGS)

.PHONY: help setup lint lint-ansible lint-sanity test test-unit test-slow test-compat test-damage test-faults test-faults-third test-advice test-kubeadm test-etcd demo molecule docs bench bench-size clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

setup: ## Install packages, Python tools and the lab's programs (asks for root)
	@tools/setup

lint: setup ## Run ruff, mypy, import-linter, ansible-lint and Ansible's sanity tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=tests $(BIN)/mypy --package lab --package bench --module demo
	$(BIN)/lint-imports --no-cache --no-logo
	@$(MAKE) --no-print-directory --jobs=2 --output-sync lint-ansible lint-sanity

lint-ansible:
	ANSIBLE_COLLECTIONS_PATH="$$($(LAB) collections-path)" $(BIN)/ansible-lint --offline --profile production

lint-sanity:
	$(BIN)/python tools/sanity.py

SLOW_SAMPLE ?= 1
test: lint ## Lint, then run the tests, with a seeded sample of the faults and the slow tests
	$(PYTEST) --fault-sample=1 --slow-sample=$(SLOW_SAMPLE) tests

test-unit: BIN := $(QUORATE_CACHE)/venv-unit/bin
test-unit: ## Run the unit tests alone, with no root, no lab and no etcd
	@tools/setup-unit
	PATH="$(BIN):$$PATH" $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal -m "not slow" \
		$(PYTEST_ARGS) tests/unit

test-slow: setup ## Run the longer variants of the tests
	$(PYTEST) -m "slow and not compat" tests/unit tests/integration

test-compat: setup ## Run the main job on the oldest and the newest ansible-core and Python
	$(PYTEST) -m compat tests/integration

test-damage: setup ## Damage the files of real clusters in 512 seeded ways, and salvage them
	$(PYTEST) tests/damage

test-faults: setup ## Run the whole fault suite
	$(PYTEST) tests/faults

test-faults-third: setup ## Run a seeded third of the fault suite
	$(PYTEST) --fault-sample=1/3 tests/faults

test-advice: setup ## Break a cluster in many ways, and follow the advice of status
	$(PYTEST) tests/advice

test-kubeadm: WORKERS = 2
test-kubeadm: setup ## Run the longer cases on kubeadm's stacked etcd. Three control planes need the machine alone.
	$(PYTEST) --numprocesses=0 tests/kubeadm/test_three_control_planes.py
	$(PYTEST) --ignore=tests/kubeadm/test_three_control_planes.py tests/kubeadm

test-etcd: setup ## Run the playbook tests on the etcd in $QUORATE_PROGRAMS/etcd-$ETCD, and upgrade to it
	@test -x "$(QUORATE_PROGRAMS)/etcd-$(ETCD)/etcd" || { echo "Set ETCD and QUORATE_PROGRAMS: see docs/testing.md."; exit 2; }
	$(AS_ROOT) env QUORATE_PROGRAMS="$(abspath $(QUORATE_PROGRAMS))" QUORATE_ETCD="$(ETCD)" $(BIN)/pytest \
		--numprocesses=$(WORKERS) --dist=loadgroup -m "not slow or supplied" $(PYTEST_ARGS) \
		tests/supplied tests/integration/playbooks

demo: setup ## Grow a cluster under a real kube-apiserver, on throw-away hosts
	$(AS_ROOT) $(PYTHON) -m demo

molecule: setup ## Run one scenario of molecule/, named in SCENARIO
	$(AS_ROOT) $(LAB) molecule $(SCENARIO)

docs: setup ## Write the roles' argument specs from their variables, and then docs/reference
	$(BIN)/python tools/argument_specs.py
	$(BIN)/python tools/reference.py

bench: setup ## Time the everyday jobs against their baselines, reruns at scale, a fleet, and the parsers
	$(AS_ROOT) $(PYTHON) -m bench jobs scale fleet parsers

bench-size: setup ## Time backups, restores, salvages and inspect against their baselines, and watch memory at 100 MB and 1 GB
	$(AS_ROOT) $(PYTHON) -m bench backups size inspect salvage roll-forward

clean: ## Remove labs that a killed run left behind
	$(AS_ROOT) $(LAB) clean

