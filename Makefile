PYTHON ?= python3
BIN := .venv/bin
CPP := $(shell find cpp bench -name '*.[ch]pp')
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: build demo test lint format wheel clean

build: .venv/built

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb')); \
	  print(*p['build-system']['requires'], *p['project']['dependencies'], \
	  *p['dependency-groups']['dev'], sep='\n')" > .venv/requirements.txt
	$(BIN)/pip install --quiet --no-compile -r .venv/requirements.txt
	touch $@

.venv/built: .venv/ready CMakeLists.txt $(CPP) $(shell find python -type d ! -name __pycache__)
	$(BIN)/pip install --quiet --no-build-isolation --no-deps --editable . \
	  --config-settings=build-dir=build/core \
	  --config-settings=cmake.define.KERNFOLD_WERROR=$(if $(CI),ON,OFF)
	touch $@

demo: build
	$(BIN)/python examples/demo.py

test: build
	$(BIN)/pytest

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP)

format: .venv/ready
	$(BIN)/clang-format -i $(CPP)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

wheel: .venv/ready
	KERNFOLD_LEVELS=all $(BIN)/pip wheel --no-deps --wheel-dir dist .

clean:
	rm -rf .venv .venv-peers build dist
