# The first that is new enough: `python3` on macOS is often too old.
PYTHON ?= $(shell for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
# Tests spend much of their time waiting for a CLI, so there are two for each core, up to eight.
WORKERS ?= $(shell cores=$$(nproc 2>/dev/null || sysctl -n hw.ncpu); echo $$((cores > 4 ? 8 : 2 * cores)))
FAST_TESTS := $(addprefix tests/,agend/fleet agend/features agend/messaging memory reflection)
WHEEL_PYTHON ?= $(BIN)/python
UV_VERSION := 0.13.15
OPENCODE_VERSION := 1.19.5
GEMINI_VERSION := 0.72.0
# A folder of its own, so that no other test finds it on the PATH.
GEMINI_PREFIX ?= .tools/gemini
WHERE_IS_AGEND := command -v agend >/dev/null || echo 'Where a message says `agend`, run $(BIN)/agend.'

.PHONY: run demo test test-fast lint bench faults wheel mac-wheels picture opencode gemini test-gemini browser

# Starts ./fleet.yaml once it is filled in, else the one in $AGEND_HOME, else the set-up.
run: .venv/.installed
	@$(WHERE_IS_AGEND)
	@$(BIN)/agend start --or-init

demo: .venv/.installed
	@$(WHERE_IS_AGEND)
	@$(BIN)/agend demo $(ARGS)

test: .venv/.installed-dev browser
	$(BIN)/pytest -n $(WORKERS) --dist load --maxschedchunk 1 $(ARGS)

# No CLI and no network: the core and every feature on an in-memory backend, and the libraries.
test-fast: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal $(FAST_TESTS) $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev browser
	$(BIN)/python -m benchmarks.speed $(ARGS)

faults: .venv/.installed-dev
	$(BIN)/python -m benchmarks.faults $(ARGS)

# Installs the wheel into a clean environment outside the checkout, and runs the demo there.
wheel: | $(BIN)/pip
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$$away" .; \
	$(WHEEL_PYTHON) -m venv "$$away/env"; \
	"$$away"/env/bin/python -m pip install --quiet --no-compile -c constraints.txt "$$away"/*.whl; \
	for package in agend adapters memory reflection; do \
		diff -rq -x __pycache__ $$package "$$away"/env/lib/python*/site-packages/$$package; \
	done; \
	cd "$$away"; env/bin/agend demo </dev/null

# Fails if a pin would need a compiler on either kind of Mac, with the oldest or the newest Python.
# It takes uv, because pip reads markers by the machine that it runs on, and downloads every wheel.
mac-wheels: | $(BIN)/pip
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/python -m pip install --quiet --target "$$away" uv==$(UV_VERSION); \
	for machine in x86_64 aarch64; do for python in 3.11 3.15; do \
		echo "macOS 13 on $$machine, Python $$python"; \
		MACOSX_DEPLOYMENT_TARGET=13.0 "$$away"/bin/uv pip install --quiet --dry-run \
			--python $(BIN)/python --target "$$away/none" --only-binary :all: \
			--python-platform $$machine-apple-darwin --python-version $$python \
			-r pyproject.toml -r constraints.txt; \
	done; done

picture: .venv/.installed-dev browser
	$(BIN)/python docs/topic.py docs/topic.svg
	$(BIN)/python -m docs.screenshot

# For the console's tests. The others need no browser, so they run even if the download fails.
browser: .venv/.installed-dev
	@for name in chromium chromium-browser google-chrome; do command -v $$name >/dev/null && exit; done; \
	$(BIN)/playwright install chromium || echo 'The tests in tests/e2e/web need a browser.' \
		'Install Chromium (on Debian: apt-get install chromium) or Google Chrome on the PATH.' >&2

opencode:
	npm install --silent --no-package-lock --prefix .tools opencode-ai@$(OPENCODE_VERSION)

gemini:
	npm install --silent --no-package-lock --prefix $(GEMINI_PREFIX) @google/gemini-cli@$(GEMINI_VERSION)

# Apart from `test`, because each start of Gemini CLI takes seconds and 440 MB.
test-gemini: .venv/.installed-dev gemini
	GEMINI_PREFIX=$(GEMINI_PREFIX) $(BIN)/pytest tests/e2e/gemini_cli.py $(ARGS)

# Not bin/python, which a failed `venv` leaves behind.
$(BIN)/pip:
	$(or $(PYTHON),$(error AgEnD needs Python 3.11 or later. Install it, or set PYTHON)) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into .venv, which takes a minute the first time.'
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.installed
