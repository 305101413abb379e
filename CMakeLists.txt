cmake_minimum_required(VERSION 3.21)
project(kernfold LANGUAGES CXX)

set(KERNFOLD_LEVELS "host" CACHE STRING
    "Instruction sets: host (baseline and this processor's), all, or a list such as baseline;avx2")
set(KERNFOLD_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize names them")
option(KERNFOLD_WERROR "Treat compiler warnings as errors" OFF)
option(KERNFOLD_BENCH "Build the compiled benchmarks" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP REQUIRED)

# Eigen comes from a build requirement (eigency or cmeel-eigen), or else from the system.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import sys; print(*filter(None, sys.path), sep=';', end='')"
  OUTPUT_VARIABLE python_paths)
find_path(eigen_include Eigen/Core NO_CACHE REQUIRED HINTS ${python_paths}
          PATH_SUFFIXES eigency/eigen cmeel.prefix/include/eigen3 eigen3)

set(flags_baseline "")
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC wrongly finds uninitialised values in its own AVX-512 intrinsics (its bug 105593). The
  # other levels compile the same code with these warnings on.
  list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
set(levels baseline)
if(NOT KERNFOLD_LEVELS MATCHES "^(host|all)$")
  set(levels ${KERNFOLD_LEVELS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  if(KERNFOLD_LEVELS STREQUAL "all")
    list(APPEND levels avx2 avx512)
  else()
    file(WRITE "${CMAKE_BINARY_DIR}/host.cpp" "#include <cstdio>
      #include \"${CMAKE_SOURCE_DIR}/cpp/cpu.hpp\"
      int main() { std::printf(\"%s\", kernfold::supported_levels().back().c_str()); }")
    try_run(ran compiled "${CMAKE_BINARY_DIR}" "${CMAKE_BINARY_DIR}/host.cpp"
            RUN_OUTPUT_VARIABLE host_level)
    list(APPEND levels ${host_level})
    list(REMOVE_DUPLICATES levels)
  endif()
endif()
if(KERNFOLD_SANITIZE)
  # Built with no build type, so without NDEBUG, and so with Eigen's assertions.
  list(GET levels -1 levels)
  add_compile_options(-fsanitize=${KERNFOLD_SANITIZE} -fno-sanitize-recover=all -O2 -g1)
  # These checks force Eigen's fixed-size arrays out of registers, which slows products 30 times
  # more. A bad pointer is still caught when it is read.
  add_compile_options(-fno-sanitize=null,alignment,vptr,object-size,pointer-overflow
                      -fno-sanitize-address-use-after-scope)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${KERNFOLD_SANITIZE})
endif()
message(STATUS "kernfold: building ${levels} with Eigen from ${eigen_include}")

file(GLOB_RECURSE maths CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER maths EXCLUDE REGEX "/cpp/bindings/")
file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(FILTER bindings EXCLUDE REGEX "/cpu\\.cpp$")
add_compile_options(-Wall -Wextra $<$<BOOL:${KERNFOLD_WERROR}>:-Werror>)
include_directories(cpp)

pybind11_add_module(_cpu NO_EXTRAS cpp/bindings/cpu.cpp)
install(TARGETS _cpu DESTINATION kernfold)

# One module for each level. In a single binary the linker would merge Eigen's inline functions
# across levels, and baseline code would end up calling AVX code.
foreach(level IN LISTS levels)
  # Objects, since a linker would drop from an archive the files that only register themselves.
  add_library(maths_${level} OBJECT ${maths})
  target_include_directories(maths_${level} SYSTEM PUBLIC ${eigen_include})
  target_compile_options(maths_${level} PUBLIC ${flags_${level}} -fno-math-errno)
  # All threads come from parallel_for, so that one place decides how many.
  target_compile_definitions(maths_${level} PUBLIC EIGEN_DONT_PARALLELIZE)
  target_link_libraries(maths_${level} PUBLIC OpenMP::OpenMP_CXX)
  target_precompile_headers(maths_${level} PRIVATE <Eigen/Core>)

  pybind11_add_module(_core_${level} NO_EXTRAS ${bindings})
  target_compile_definitions(_core_${level} PRIVATE KERNFOLD_MODULE=_core_${level})
  target_compile_options(_core_${level} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_link_libraries(_core_${level} PRIVATE maths_${level})
  # Together, the bindings instantiate pybind11's templates once and not once for each file.
  set_target_properties(_core_${level} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS _core_${level} DESTINATION kernfold)
endforeach()

if(KERNFOLD_BENCH)
  list(GET levels -1 widest)
  file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
  add_executable(bench_kernels ${benchmarks})
  target_link_libraries(bench_kernels PRIVATE maths_${widest})
endif()
