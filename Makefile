# Needs Python 3.15+, Node 26+ and make. Everything is set up on first use.

NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 15))
PYTHON ?= $(shell for python in python3 python3.15; do \
	$$python -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$python && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
WEB := host/app/web
# Installing the package bundles the web app.
INPUTS := pyproject.toml hatch_build.py \
	$(shell find $(WEB) -name node_modules -prune -o -type f -print)
WORKERS ?= 3

.NOTPARALLEL:
.PHONY: run demo test lint browser bench venv

run: $(VENV)/.installed
	$(BIN)/oysterun install
	$(BIN)/oysterun serve --open

demo: $(VENV)/.installed
	$(BIN)/python -m fixtures.demo $(ARGS)

test: lint browser
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal --durations 15 $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd $(WEB) && npm ci --ignore-scripts --no-audit --no-fund && npm run check

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

browser: $(VENV)/.installed-dev
	@if command -v chromium || command -v chromium-browser || command -v google-chrome; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get; then \
		apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy chromium; \
	else $(BIN)/playwright install chromium; fi

$(BIN)/pip:
	@"$(PYTHON)" -c '$(NEW_ENOUGH)' 2>/dev/null \
		|| { echo "Python 3.15 or newer is needed. Install it, or name it: make PYTHON=/path/to/python3"; exit 1; }
	@node -e 'process.exit(+(parseInt(process.versions.node) < 26))' 2>/dev/null && command -v npm >/dev/null \
		|| { echo "Node 26 or newer is needed on PATH, with npm. Install it: https://nodejs.org"; exit 1; }
	"$(PYTHON)" -m venv $(VENV)

# Its scripts hold its own path, so those of a copy would run the original's code.
venv: $(BIN)/pip
	@test -x $(BIN)/python && (cd $(VENV) && grep -qF -e "$$PWD" -e "$$(pwd -P)" pyvenv.cfg) \
		|| { echo "$(VENV) was made in another folder, or its Python has gone. Remove it, and run make again."; exit 1; }

$(VENV)/.installed: $(INPUTS) | venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: $(INPUTS) | venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ $(VENV)/.installed
