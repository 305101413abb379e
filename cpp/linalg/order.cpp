#include "linalg/order.hpp"

#include "linalg/parallel.hpp"

namespace kernfold {
Indices spread_indices(Index n, Index count) {
  require(n >= 0 && count >= 0, "A count cannot be negative.");
  count = std::min(n, count);
  Indices indices(count);
  if (count == 0) return indices;
  // Stretch i begins at i n / count, which running sums give without a division.
  const Index least = n / count, extra = n % count;
  for (Index i = 0, first = 0, owed = 0; i < count; ++i) {
    const bool longer = (owed += extra) >= count;
    owed -= longer * count;
    const double golden = 0.6180339887498949 * (i + 1);
    indices[i] = first + static_cast<Index>((golden - std::floor(golden)) * (least + longer));
    first += least + longer;
  }
  return indices;
}

Indices sorted_order(VectorView values) {
  constexpr Index kRun = 1 << 15;
  const Index n = values.size();
  require(!values.hasNaN(), "The data overflow; rescale them.");
  std::vector<std::pair<double, Index>> items(n);
  const auto at = [&](Index i) { return items.begin() + std::min(i, n); };
  parallel_for(count_pieces(n, kRun), threads_for(100.0 * n), [&](Index task, int) {
    const Range run = piece(task, kRun, n);
    for (Index i = run.begin; i < run.end; ++i) items[i] = {values[i], i};
    std::sort(at(run.begin), at(run.end));
  });
  for (Index half = kRun; half < n; half *= 2) {
    parallel_for(count_pieces(n, 2 * half), threads_for(100.0 * n), [&](Index task, int) {
      const Index first = 2 * half * task;
      std::inplace_merge(at(first), at(first + half), at(first + 2 * half));
    });
  }
  Indices order(n);
  for (Index i = 0; i < n; ++i) order[i] = items[i].second;
  return order;
}
}  // namespace kernfold
