#pragma once
#include <atomic>
#include <memory>

#include "gp/local/shapes.hpp"

namespace kernfold::local {
// Gives v' K^-1 v for one vector at a time, as a product with the inverse of K's factor.
class Whitener {
 public:
  explicit Whitener(const Cholesky& factor) : log_determinant(factor.log_determinant()) {
    const Index n = factor.size();
    PanelMatrix U(n, n, PanelMatrix::Shape::kUpper);
    factor.invert_rows(U, {0, U.rows()});
    blocks_ = count_pieces(n, kGroup);
    columns_.setZero(kGroup, kGroup * blocks_ * (blocks_ + 1) / 2);
    for (Index i = 0; i < n; ++i) {
      const Index block = i / kGroup, first = kGroup * block * (block + 1) / 2;
      for (Index j = 0; j <= i; ++j) columns_(i % kGroup, first + j) = U(j, i);
    }
  }

  // `v` is padded with finite numbers to a multiple of kGroup.
  double squared_length(const double* v) const {
    Lanes total = Lanes::Zero();
    for (Index block = 0, column = 0; block < blocks_; ++block) {
      Lanes even = Lanes::Zero(), odd = even;
      for (Index j = 0; j < (block + 1) * kGroup; j += 2, column += 2)
        even += columns_.col(column) * v[j], odd += columns_.col(column + 1) * v[j + 1];
      total += (even + odd).square();
    }
    return total.sum();
  }

  const double log_determinant;

 private:
  Index blocks_;
  LaneArray columns_;  // Of each block of kGroup rows in turn, up to the diagonal.
};

// A value that is made on first use. Threads that race make equal ones, and one is kept.
template <class Value>
class Lazy {
 public:
  ~Lazy() { delete value_.load(); }

  template <class Make>
  const Value& get(Make make) const {
    Value* known = value_.load(std::memory_order_acquire);
    if (known) return *known;
    auto made = std::make_unique<Value>(make());
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<Value*> value_{nullptr};
};
}  // namespace kernfold::local
