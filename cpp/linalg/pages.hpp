#pragma once
#include <sys/mman.h>

#include <cstdint>

#include "linalg/types.hpp"

namespace kernfold {
// A matrix or vector with unspecified entries. A large one asks for huge pages, as NumPy's arrays
// do: the first touch of ordinary pages takes several times as long as filling them.
template <class Dense = Matrix>
Dense large(Index rows, Index cols = 1) {
  Dense A(rows, cols);
#if defined(MADV_HUGEPAGE)
  constexpr std::uintptr_t kPage = 1 << 21;
  const auto begin = reinterpret_cast<std::uintptr_t>(A.data()), end = begin + 8 * A.size();
  if (const auto first = (begin + kPage - 1) & -kPage; end - begin >= 2 * kPage)
    madvise(reinterpret_cast<void*>(first), (end & -kPage) - first, MADV_HUGEPAGE);
#endif
  return A;
}
}  // namespace kernfold
