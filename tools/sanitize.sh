#!/usr/bin/env bash
# Builds the core with GCC's sanitizers, and runs tests on it.
#   tools/sanitize.sh address,undefined|thread [arguments for pytest]
set -euo pipefail
cd "$(dirname "$0")/.."
sanitizers=$1
shift
folder=$PWD/build/sanitize-${sanitizers%,*}
export PATH=$PWD/.venv/bin:$PATH

pip install --quiet --no-build-isolation --no-deps --upgrade --target "$folder/site" . \
  -C build-dir="$folder/cmake" -C cmake.build-type=None -C install.strip=false \
  -C cmake.define.KERNFOLD_SANITIZE="$sanitizers"

if [ "$sanitizers" = thread ]; then
  runtime=libtsan.so
  [ $# -gt 0 ] || set -- tests/test_threads.py
  export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1"
  export OMP_NUM_THREADS=3 OPENBLAS_NUM_THREADS=1
else
  runtime=libasan.so
  # The kernels against their references, and a short fit and each call of every kind of model.
  [ $# -gt 0 ] || set -- tests/test_{awkward,linalg,threads}.py \
    tests/adaptation/test_{alignment,angles,classifiers,flow,landmarks,scaler,shift,subspace}.py \
    tests/gp/test_{bound,hmc,hyperparameters,laplace,likelihood,posterior}.py \
    tests/latent/test_{closed_form,dynamics_objective,mixture,scaled}.py \
    tests/latent/test_{supervised_objectives,warped_sampler}.py \
    tests/motion/test_{features,files,kinematics}.py
  export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1  # Python never frees it all.
fi

# -S keeps the editable install out. The runtime must find the C++ library already loaded.
PYTHONPATH=$folder/site:$(python -c 'import site; print(site.getsitepackages()[0])') \
LD_PRELOAD="$(c++ -print-file-name=$runtime) $(c++ -print-file-name=libstdc++.so)" \
  setarch --addr-no-randomize python -S -m pytest --capture=sys "$@"
