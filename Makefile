BIN := .venv/bin
CHECK := deploy/check_python.py

# The first Python that passes the check; failing that, the first that runs, so that the check can say what is wrong.
CANDIDATES := python3.11 python3.12 python3.13 python3.14 python3
first_to_run = $(shell for python in $(CANDIDATES); do $$python $(1) >/dev/null 2>&1 && echo $$python && break; done)
PYTHON ?= $(or $(call first_to_run,$(CHECK)),$(call first_to_run,--version),python3)

.PHONY: run install test lint container-test translations

run: install
	$(BIN)/pyllm serve $(ARGS)

install: .venv/requirements.installed .venv/command.installed

test: .venv/requirements-dev.installed .venv/command.installed
	$(BIN)/pytest --numprocesses=logical --maxprocesses=6 --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/hadolint Dockerfile

container-test: .venv/requirements-dev.installed
	$(BIN)/pytest -m container -s tests/deploy

# Adds new English text to each catalogue, for translation, and drops text that is no longer used.
translations: .venv/requirements.installed
	$(BIN)/pybabel -q extract -k N_ --no-location --sort-output -o .venv/messages.pot pages pyllm_ui pyllm_core
	for po in pyllm_ui/text/locales/*.po; do \
		$(BIN)/pybabel -q update -i .venv/messages.pot -o $$po -l $$(basename $$po .po) \
			--omit-header --no-wrap --no-fuzzy-matching --ignore-obsolete; \
	done

$(BIN)/python:
	@command -v $(PYTHON) >/dev/null || \
		{ echo '$(PYTHON) was not found: install Python 3.11 to 3.14, or run `docker compose up --build`.' >&2; exit 1; }
	@$(PYTHON) $(CHECK)
	$(PYTHON) -m venv .venv

# Editable, so that `pyllm` runs this checkout as it stands.
.venv/command.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --no-deps --editable .
	touch $@

.venv/%.installed: %.txt requirements.txt | $(BIN)/python
	@$(BIN)/python $(CHECK) 2>/dev/null || \
		{ echo 'The Python in .venv cannot install the pinned packages: delete .venv and run make again.' >&2; exit 1; }
	$(BIN)/python -m pip install -r $<
	touch $@
