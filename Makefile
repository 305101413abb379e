PYTHON ?= python3
BIN := .venv/bin
CPP := $(shell find cpp bench -name '*.[ch]pp')
BENCH ?= $(shell grep -l __main__ bench/*.py)
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: build demo test bench bench-kernels sanitize lint format docs pictures stubs wheel check-dist check-oldest clean

build: .venv/built

# Prints a list from pyproject.toml, one requirement a line.
requirements = $(PYTHON) -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb')); \
  print(*$(1), sep='\n')"
RUNTIME := p['build-system']['requires'] + p['project']['dependencies']

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(call requirements,$(RUNTIME) + p['dependency-groups']['dev']) > .venv/dev.txt
	$(BIN)/pip install --quiet --no-compile -r .venv/dev.txt
	touch $@

.venv/%-ready: .venv/ready
	$(call requirements,p['dependency-groups']['$*']) > .venv/$*.txt
	$(BIN)/pip install --quiet --no-compile -r .venv/$*.txt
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
.venv-peers/ready: bench/requirements.txt | .venv/ready
	$(PYTHON) -m venv .venv-peers
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
	  > "$$(.venv-peers/bin/python -c 'import site; print(site.getsitepackages()[0])')/kernfold.pth"
	.venv-peers/bin/pip install --quiet -r $<
	.venv-peers/bin/pip install --quiet --no-deps gpflow
	touch $@

bench-kernels: .venv/ready
	$(BIN)/cmake -S . -B build/bench -G Ninja -DCMAKE_BUILD_TYPE=Release -DKERNFOLD_BENCH=ON --log-level=WARNING \
	  -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python -Dpybind11_DIR="$$($(BIN)/python -m pybind11 --cmakedir)"
	$(BIN)/cmake --build build/bench --target bench_kernels
	build/bench/bench_kernels

bench: build .venv-peers/ready bench-kernels
	for script in $(BENCH); do echo "== $$script"; .venv-peers/bin/python $$script || exit; done

sanitize: .venv/ready
	tools/sanitize.sh address,undefined
	tools/sanitize.sh thread

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP)

format: .venv/ready
	$(BIN)/clang-format -i $(CPP)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: build .venv/docs-ready
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

pictures: build
	for script in examples/*.py; do $(BIN)/python $$script || exit; done
	for picture in docs/images/*; do cp build/$$(basename $$picture) $$picture || exit; done

stubs: build .venv/release-ready
	KERNFOLD_SIMD=baseline $(BIN)/pybind11-stubgen --print-invalid-expressions-as-is \
	  --output-dir build/stubs kernfold._core_baseline
	sed -E 's/kernfold(\._core_baseline\.|::)//g; s/[(][*]args[)]/(*args: float)/' build/stubs/kernfold/_core_baseline.pyi \
	  > python/kernfold/_core.pyi
	$(MAKE) format

wheel: .venv/release-ready
	rm -rf dist
	KERNFOLD_LEVELS=all $(BIN)/python -m build --outdir dist
	$(BIN)/auditwheel repair --wheel-dir dist dist/*.whl
	rm dist/*-linux_*.whl

check-dist: wheel
	for what in dist/* git+file://$(CURDIR); do tools/check_install.sh $$what || exit; done

check-oldest: wheel
	$(PYTHON) -m venv --clear build/oldest
	$(call requirements,p['project']['dependencies'] + sum(p['project']['optional-dependencies'].values(), [])) \
	  | sed 's/>=\(.*\)/==\1.*/' > build/oldest.txt
	build/oldest/bin/pip install --quiet -r build/oldest.txt dist/*.whl pytest hypothesis 'pandas==2.3.*' polars skada imbalanced-learn
	build/oldest/bin/pytest tests

clean:
	rm -rf .venv .venv-peers build dist
