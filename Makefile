# Each target first builds the virtual environment that it needs. ARGS goes to the program that it runs.
PYTHON := python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --compile
PIN := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make requirements"
BROWSERS := chromium-headless-shell chromium chromium-browser google-chrome google-chrome-stable
SUITE := peers
ARGS :=

# The URL reaches the crawler through the environment, so neither make nor the shell reads it as code.
unexport URL
crawl: export ROOT_URL := $(or $(value URL),$(value ROOT_URL))

.PHONY: help crawl serve test lint bench requirements
.NOTPARALLEL:

help:
	@sed -n 's/^## /make /p' Makefile

## crawl [URL=...]    crawl a site into crawls/; with no URL, the example site
crawl: $(VENV)/.runtime $(VENV)/.browser
	@if [ -n "$$ROOT_URL" ]; then $(BIN)/webcrawler crawl site $(ARGS); else $(BIN)/python examples/demo.py $(ARGS); fi

## serve              start the keyword service and its web interface
serve: $(VENV)/.runtime $(VENV)/.browser
	@$(BIN)/webcrawler serve $(ARGS)

## test               run the tests
test: $(VENV)/.dev $(VENV)/.browser
	$(BIN)/pytest -n 4 --dist worksteal -ra $(ARGS)

## lint               check style, types and the direction of imports
lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

## bench [SUITE=...]  measure peers (the default), features, commands, or another suite of docs/performance.md
bench: $(VENV)/.dev
	@$(BIN)/python -m benchmarks $(SUITE) $(ARGS)

## requirements       pin pyproject.toml's dependencies in requirements*.txt
requirements: | $(BIN)/uv
	$(PIN) --output-file requirements.txt $(ARGS)
	$(PIN) --output-file requirements-dev.txt --all-extras --constraints requirements.txt $(ARGS) \
		$$(sed -n 's/==.*//; s/^[a-z]/--no-emit-package &/p' requirements.txt)

# A crawl works without a browser, so a failure here stops nothing, and is tried again next time.
$(VENV)/.browser: | $(VENV)/.runtime
	@if { for name in $(BROWSERS); do command -v $$name && break; done; } >/dev/null || { \
		echo "Installing Chromium, for pages that scripts build" >&2; \
		{ [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -qqy chromium-headless-shell; } >/dev/null \
		|| $(BIN)/playwright install chromium >&2; }; \
	then touch $@; else echo "Chromium could not be installed. On Debian: sudo apt install chromium" >&2; fi

$(VENV)/.dev: requirements-dev.txt $(VENV)/.runtime
	@echo "Installing $< into $(VENV)" >&2
	@$(INSTALL) --requirement $< --constraint requirements.txt
	@touch $@

$(VENV)/.runtime: requirements.txt | $(BIN)/webcrawler
	@echo "Installing $< into $(VENV)" >&2
	@$(INSTALL) --requirement $<
	@touch $@

$(BIN)/webcrawler: | $(BIN)/pip
	@$(INSTALL) --no-deps --editable .

$(BIN)/uv: | $(BIN)/pip
	@$(INSTALL) uv

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
		|| { echo "webcrawler needs Python 3.11 or later, which $(PYTHON) is not. Name one: make PYTHON=python3.11 ..." >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null \
		|| { echo "$(PYTHON) lacks venv. On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; }
	@echo "Creating $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
