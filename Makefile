# `make book`, `make test` and `make lab` set up .venv by themselves. With VENV=/some/environment
# they use that one as it is, and install nothing.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(if $(filter .venv,$(VENV)),.venv/.ready)
BUILD := $(BIN)/jupyter-book build . --warningiserror --keep-going

.PHONY: book chapter screenshots proofread lab lint test requirements clean

book: $(READY)
	$(BUILD)

# Executes one page only: make chapter NAME=03-dual
chapter: $(READY)
	SVMLIB_PAGE=$(or $(NAME),$(error say which page, as in NAME=03-dual)) $(BUILD) --path-output _build/chapter
	@echo "Open _build/chapter/_build/html/book/$(NAME).html"

# Pictures of what `make chapter` built: make screenshots NAME=03-dual VIEW="--phone --dark"
screenshots: $(READY)
	$(BIN)/python tools/screenshots.py _build/chapter/_build/html/book/$(NAME).html $(VIEW)

# The book's tests, on one page: make proofread NAME=03-dual
proofread: chapter
	SVMLIB_SITE=_build/chapter/_build/html $(BIN)/pytest tests/book tests/browser -q -k "$(NAME) and not search"

lab: $(READY)
	PYTHONPATH="$(CURDIR)" $(BIN)/jupyter-lab book/index.md --LabApp.app_settings_dir="$(CURDIR)/tools/lab"

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: book
	$(BIN)/pytest --numprocesses auto --dist loadfile

requirements:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

clean:
	rm -rf _build

.venv/.ready: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@
