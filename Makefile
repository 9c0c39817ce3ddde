PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint container-test translations

run: .venv/requirements.installed
	$(BIN)/streamlit run app.py $(ARGS)

test: .venv/requirements-dev.installed
	$(BIN)/pytest $(ARGS)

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
	for po in pyllm_ui/locales/*.po; do \
		$(BIN)/pybabel -q update -i .venv/messages.pot -o $$po -l $$(basename $$po .po) \
			--omit-header --no-wrap --no-fuzzy-matching --ignore-obsolete; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: %.txt requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -r $<
	touch $@
