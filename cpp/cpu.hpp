#pragma once
#include <string>
#include <vector>

namespace kernfold {
// The instruction sets that this processor and its operating system can run, narrowest first.
// Must be compiled with baseline flags.
inline std::vector<std::string> supported_levels() {
  std::vector<std::string> levels{"baseline"};
#if defined(__x86_64__)
  // Named one by one because "x86-64-v3" needs GCC 12 or Clang 19.
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
    return levels;
  levels.push_back("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    levels.push_back("avx512");
#endif
  return levels;
}
}  // namespace kernfold
