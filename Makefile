PYTHON ?= python3
BIN := .venv/bin
CPP := $(shell find cpp bench -name '*.[ch]pp')
BENCH ?= $(shell grep -l __main__ bench/*.py)
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: build demo test bench bench-kernels lint format wheel clean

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

# The peers' environment sees kernfold and its dependencies through a path file.
.venv-peers/ready: $(wildcard bench/requirements*.txt) | .venv/ready
	$(PYTHON) -m venv .venv-peers
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
	  > "$$(.venv-peers/bin/python -c 'import site; print(site.getsitepackages()[0])')/kernfold.pth"
	.venv-peers/bin/pip install --quiet $(addprefix -r ,$^)
	.venv-peers/bin/pip install --quiet --no-deps gpflow
	touch $@

bench-kernels: .venv/ready
	$(BIN)/cmake -S . -B build/bench -G Ninja -DCMAKE_BUILD_TYPE=Release -DKERNFOLD_BENCH=ON --log-level=WARNING \
	  -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python -Dpybind11_DIR="$$($(BIN)/python -m pybind11 --cmakedir)"
	$(BIN)/cmake --build build/bench --target bench_kernels
	build/bench/bench_kernels

bench: build .venv-peers/ready bench-kernels
	for script in $(BENCH); do echo "== $$script"; .venv-peers/bin/python $$script || exit; done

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
