PYTHON ?= python3
VENV ?= .venv
OLDEST_VENV ?= .venv-oldest
LOWEST_VENV ?= .venv-lowest
LOWEST_PYTHON ?= python$(shell sed -n 's/^python_requires = >=//p' setup.cfg)
BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --constraint constraints.txt
# Two processes of one thread each, since tiny models gain nothing from more threads.
IN_PARALLEL := --numprocesses 2 --dist loadfile
LOWEST_UV := UV_PYTHON=$(LOWEST_VENV) $(LOWEST_VENV)/bin/uv --quiet pip
OLDEST_TRANSFORMERS := transformers==4.57.6

.PHONY: quickstart checkpoints test lint test-oldest test-lowest test-long test-mechanisms test-kills bench bench-growth check-gpu

quickstart: $(VENV)/quickstart.installed  ## Infuse the Human Phenotype Ontology into a small BERT
	rm -rf build/quickstart
	$(BIN)/python examples/quickstart.py build/quickstart

checkpoints: $(VENV)/checkpoints.installed  ## Train, check and publish each method's reference checkpoint
	$(if $(NAMESPACE),,$(error Give your user or organization on the Hub: make checkpoints NAMESPACE=name))
	$(BIN)/python tools/reference_checkpoints.py $(NAMESPACE) $(FLAGS)

test: $(VENV)/test.installed $(OLDEST_VENV)/bare.installed  ## All tests; checkpoints also load under the oldest transformers
	KNOWFUSE_OTHER_PYTHON=$(abspath $(OLDEST_VENV))/bin/python $(BIN)/pytest $(IN_PARALLEL) $(PYTEST_FLAGS)

test-oldest: $(VENV)/test.installed $(OLDEST_VENV)/bare.installed  ## The tests on the oldest transformers, and beside `adapters`
	$(OLDEST_VENV)/bin/python $(INSTALL) --editable ".[test,adapters]" $(OLDEST_TRANSFORMERS)
	KNOWFUSE_OTHER_PYTHON=$(abspath $(BIN))/python $(OLDEST_VENV)/bin/pytest -m "not (real or long or any_version)" $(IN_PARALLEL) $(PYTEST_FLAGS)

# First, there must be a wheel of everything for Windows.
test-lowest: $(LOWEST_VENV)/bounds.installed  ## Some tests of each dependency at its lower bound, on the oldest Python
	echo "--editable .[vectors]" | $(LOWEST_UV) compile - --python-platform windows --only-binary :all: >/dev/null
	KNOWFUSE_AT_LOWER_BOUNDS=1 $(LOWEST_VENV)/bin/pytest -m "not (real or long)" $(IN_PARALLEL) @tests/lowest.txt $(PYTEST_FLAGS)

test-long: $(VENV)/test.installed  ## A whole comparison on a real task that needs its knowledge
	$(BIN)/pytest -m long --capture no tests/comparison $(PYTEST_FLAGS)

test-mechanisms: $(VENV)/test.installed $(OLDEST_VENV)/bare.installed  ## The checkpoint suite for each mechanism alone
	KNOWFUSE_OTHER_PYTHON=$(abspath $(OLDEST_VENV))/bin/python $(BIN)/pytest -m long tests/modeling/test_checkpoint_promises.py $(PYTEST_FLAGS)

test-kills: $(VENV)/test.installed  ## Kill each kind of training 20 times at random moments
	$(BIN)/pytest -m long --capture no tests/faults $(PYTEST_FLAGS)

bench: $(OLDEST_VENV)/bare.installed  ## Each path's speed beside its peer's
	$(if $(DATA),,$(error Give the folder with the data sets that docs/performance.md lists: make bench DATA=folder))
	$(OLDEST_VENV)/bin/python $(INSTALL) --editable ".[adapters]" $(OLDEST_TRANSFORMERS)
	$(OLDEST_VENV)/bin/python -m benchmarks.speed $(DATA) $(FLAGS)

bench-growth: $(VENV)/test.installed  ## Time and memory before training, at the usual size and at ten times that
	$(BIN)/python -m benchmarks.growth $(FLAGS)

check-gpu: $(OLDEST_VENV)/bare.installed  ## Every model on a GPU against the CPU, and the benchmarks there
	$(OLDEST_VENV)/bin/python $(INSTALL) --editable ".[adapters]" $(OLDEST_TRANSFORMERS)
	$(OLDEST_VENV)/bin/python -m benchmarks.gpu $(FLAGS)

# mypy and import-linter do not follow the mapping of modeling/ and tokenization/, so they read an installed copy.
lint: $(VENV)/lint.installed  ## Style, types and the import contract
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/site build/lib
	$(BIN)/python $(INSTALL) --no-deps --target build/site .
	MYPYPATH=build/site $(BIN)/mypy --package knowfuse
	PYTHONPATH=build/site $(BIN)/lint-imports --no-cache

$(VENV)/%.installed: setup.cfg constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable ".[$*]"
	touch $@

$(OLDEST_VENV)/bare.installed: constraints.txt | $(OLDEST_VENV)/bin/python
	$(OLDEST_VENV)/bin/python $(INSTALL) torch $(OLDEST_TRANSFORMERS)
	touch $@

# uv, since the oldest torch comes with several GB of CUDA libraries, which pip is slow to unpack.
$(LOWEST_VENV)/bounds.installed: setup.cfg
	$(LOWEST_PYTHON) -m venv --clear $(LOWEST_VENV)
	$(LOWEST_VENV)/bin/python -m pip install --quiet uv
	sed -nE 's/^ +([A-Za-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' setup.cfg > $(LOWEST_VENV)/bounds.txt
	$(LOWEST_UV) install --constraint $(LOWEST_VENV)/bounds.txt --editable ".[vectors]" markdown-it-py pytest pytest-xdist selenium
	touch $@

$(BIN)/python $(OLDEST_VENV)/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)
