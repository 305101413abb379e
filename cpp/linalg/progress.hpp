#pragma once
#include <functional>

namespace kernfold {
// Is told what share of a long job is done, from 0 to 1. Any thread may call it, and often.
using Progress = std::function<void(double)>;

inline void unwatched(double) {}

// For the step that takes `whole`, which must outlive the result, from `begin` to `end`.
inline Progress part_of(const Progress& whole, double begin, double end) {
  return [&whole, begin, end](double done) { whole(begin + done * (end - begin)); };
}
}  // namespace kernfold
