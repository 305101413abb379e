#include "gp/sparse/pairs.hpp"

#include <cstdint>

#define FOR_EACH_REGISTER(v) _Pragma("GCC unroll 6") for (Index v = 0; v < kRegisters; ++v)

namespace kernfold {
namespace {
// Eigen has no vectorised expm1 this cheap, and would not keep these loops' sums in registers.
typedef double Lanes __attribute__((vector_size(8 * kLanes), aligned(8), may_alias));
typedef std::uint64_t Bits __attribute__((vector_size(8 * kLanes)));

constexpr Index kChunk = 32;  // Pairs whose products wait in the first-level cache.

const Lanes* lanes(const BlockArray& a, Index col) {
  return reinterpret_cast<const Lanes*>(a.data() + col * kBlock);
}
Lanes* lanes(BlockArray& a, Index col) { return reinterpret_cast<Lanes*>(a.data() + col * kBlock); }

// x <- expm1(x) = 2^k expm1(x - k ln 2) + (2^k - 1), to a relative error of about 1e-15.
// rho is under half of -ln(psi psi'), so wherever the upper limit acts the product is below e^-300.
EIGEN_ALWAYS_INLINE void expm1_in_place(Lanes* x) {
  constexpr double kRound = 0x1.8p52 + 1023;  // Leaves k's biased exponent in the low bits.
  constexpr double kTaylor[] = {1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320,
                                1. / 5040,     1. / 720,     1. / 120,    1. / 24,
                                1. / 6,        1. / 2,       1.};
  const Lanes low = Lanes{} - 300, high = Lanes{} + 300;
  Lanes power[kRegisters], series[kRegisters];
  FOR_EACH_REGISTER(v) {
    x[v] = x[v] > low ? x[v] : low;
    x[v] = x[v] < high ? x[v] : high;
    const Lanes k = x[v] * 1.4426950408889634 + kRound;
    x[v] -= (k - kRound) * 0.6931471805599453;
    power[v] = (Lanes)((Bits)k << 52);
    series[v] = Lanes{} + 1. / 479001600;
  }
#pragma GCC unroll 11
  for (double coefficient : kTaylor) {
    FOR_EACH_REGISTER(v) series[v] = series[v] * x[v] + coefficient;
  }
  FOR_EACH_REGISTER(v) x[v] = (power[v] * x[v]) * series[v] + (power[v] - 1);
}

// Inducing point i against some others.
class Chunk {
 public:
  explicit Chunk(const PairTerms& terms)
      : terms_(terms), gaps_(kChunk, terms.Z.cols()), squares_(kChunk, terms.Z.cols()) {}

  void move_to(Index i, Range others) {
    i_ = i, first_ = others.begin;
    for (Index q = 0; q < gaps_.cols(); ++q) {
      const double* z = terms_.Z.col(q).data();
      double* __restrict gaps = gaps_.col(q).data();
      double* __restrict squares = squares_.col(q).data();
      for (Index k = 0; k < others.size(); ++k) {
        gaps[k] = z[i] - z[first_ + k];
        squares[k] = -0.5 * gaps[k] * gaps[k];
      }
    }
  }

  const double* gaps(Index q) const { return gaps_.col(q).data(); }        // z_i - z_j
  const double* squares(Index q) const { return squares_.col(q).data(); }  // d rho / d alpha

  EIGEN_ALWAYS_INLINE void expm1_rho(Index j, Lanes* x) const {
    const Lanes *left = lanes(*terms_.r[0], i_), *right = lanes(*terms_.r[1], j);
    FOR_EACH_REGISTER(v) x[v] = left[v] + right[v];
    const Lanes* alpha = lanes(terms_.alpha, 0);
    const double* square = squares_.data() + (j - first_);
    for (Index q = gaps_.cols(); q > 0; --q, alpha += kRegisters, square += kChunk) {
      FOR_EACH_REGISTER(v) x[v] += alpha[v] * *square;
    }
    expm1_in_place(x);
  }

 private:
  const PairTerms& terms_;
  Eigen::Array<double, kChunk, Eigen::Dynamic> gaps_, squares_;
  Index i_ = 0, first_ = 0;
};

// Calls visit(chunk, i, others, weight * psi_i).
template <class Visit>
void for_each_chunk(const PairTerms& terms, Visit visit) {
  Chunk chunk(terms);
  const Index m = terms.psi[0]->cols();
  for (Index i = 0; i < m; ++i) {
    const BlockColumn left = terms.weight * terms.psi[0]->col(i);
    const Index count = terms.symmetric() ? i + 1 : m;
    for (Index k = 0; k < count_pieces(count, kChunk); ++k) {
      chunk.move_to(i, piece(k, kChunk, count));
      visit(chunk, i, piece(k, kChunk, count), reinterpret_cast<const Lanes*>(left.data()));
    }
  }
}

// Takes the derivatives H by rho, for one chunk, back to alpha and Z along dimension q.
void pull_back_gaps(const PairTerms& terms, const Chunk& chunk, Index i, Range others, Index q,
                    const Lanes* H, const PairGradient& gradient) {
  Lanes alpha[kRegisters], d_alpha[kRegisters], d_own{};
  FOR_EACH_REGISTER(v) alpha[v] = lanes(terms.alpha, q)[v], d_alpha[v] = Lanes{};
  Lanes* dZ = reinterpret_cast<Lanes*>(gradient.Z.data()) + q * terms.psi[0]->cols();
  const double *gaps = chunk.gaps(q), *squares = chunk.squares(q);
  for (Index k = 0; k < others.size(); ++k, H += kRegisters) {
    Lanes total = H[0] * alpha[0];
    FOR_EACH_REGISTER(v) {
      d_alpha[v] += H[v] * squares[k];
      if (v > 0) total += H[v] * alpha[v];
    }
    d_own += total * gaps[k];
    dZ[others.begin + k] += total * gaps[k];
  }
  dZ[i] -= d_own;
  FOR_EACH_REGISTER(v) lanes(gradient.alpha, q)[v] += d_alpha[v];
}
}  // namespace

void add_pairs(const PairTerms& terms, Matrix& half) {
  for_each_chunk(terms, [&](const Chunk& chunk, Index i, Range others, const Lanes* left) {
    Eigen::Array<double, kLanes, kChunk> sums;
    for (Index j = others.begin; j < others.end; ++j) {
      Lanes x[kRegisters], total{};
      chunk.expm1_rho(j, x);
      FOR_EACH_REGISTER(v) total += x[v] * (left[v] * lanes(*terms.psi[1], j)[v]);
      reinterpret_cast<Lanes*>(sums.data())[j - others.begin] = total;
    }
    if (terms.symmetric() && others.end > i) sums.col(i - others.begin) /= 2;
    for (Index k = 0; k < others.size(); ++k) half(others.begin + k, i) += sums.col(k).sum();
  });
}

void pull_back_pairs(const PairTerms& terms, const Matrix& G, const PairGradient& gradient) {
  for_each_chunk(terms, [&](const Chunk& chunk, Index i, Range others, const Lanes* left) {
    alignas(64) Lanes H[kChunk * kRegisters], own_log_psi[kRegisters] = {}, own_r[kRegisters] = {};
    const Lanes* right = lanes(*terms.psi[1], others.begin);
    Lanes* d_log_psi = lanes(*gradient.log_psi[1], others.begin);
    Lanes* d_r = lanes(*gradient.r[1], others.begin);
    for (Index j = others.begin, at = 0; j < others.end; ++j, at += kRegisters) {
      const double slope = (terms.symmetric() && j == i ? 1 : 2) * G(j, i);
      Lanes x[kRegisters];
      chunk.expm1_rho(j, x);
      FOR_EACH_REGISTER(v) {
        const Lanes product = slope * left[v] * right[at + v];
        const Lanes by_log_psi = product * x[v], by_rho = by_log_psi + product;
        H[at + v] = by_rho;
        own_log_psi[v] += by_log_psi, d_log_psi[at + v] += by_log_psi;
        own_r[v] += by_rho, d_r[at + v] += by_rho;
      }
    }
    FOR_EACH_REGISTER(v) {
      lanes(*gradient.log_psi[0], i)[v] += own_log_psi[v];
      lanes(*gradient.r[0], i)[v] += own_r[v];
    }
    for (Index q = 0; q < terms.Z.cols(); ++q)
      pull_back_gaps(terms, chunk, i, others, q, H, gradient);
  });
}
}  // namespace kernfold
