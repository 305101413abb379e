// The dense kernels' rates beside Eigen's matrix product, and the likelihood's allocations.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "gp/exact_likelihood.hpp"
#include "linalg/parallel.hpp"
#include "linalg/product.hpp"

using namespace kernfold;

namespace {
std::atomic<long> allocations{0};

// The best rate of as many calls as fit in half a second, in GFLOP/s.
template <class Call>
double rate(double flops, Call call) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best{1e9};
  for (const auto end = Clock::now() + std::chrono::milliseconds(500); Clock::now() < end;) {
    const auto start = Clock::now();
    call();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  return flops / best.count() / 1e9;
}

void measure(Index n) {
  const double cube = 1.0 * n * n * n;
  const Matrix A = Matrix::Random(n, n), K = product_nt(A, A) + n * Matrix::Identity(n, n);
  Cholesky cholesky(n);
  const double multiplying = rate(2 * cube, [&] { product(A, K); });
  const double factoring = rate(cube / 3, [&] { cholesky.factor(K); });
  const double solving = rate(2 * cube, [&] { cholesky.solve(A); });

  const RowMatrix Y = RowMatrix::Random(n, 12), X = RowMatrix::Random(n, 2);
  auto& terms = Registered<Term>::makers();
  const TermPointer noisy_rbf = sum_term(terms.at("rbf_term")({1}), terms.at("white_term")({}));
  const Covariance covariance(noisy_rbf, Vector::Ones(2), {0, 1});
  ExactLikelihood likelihood(Y, covariance);
  const Vector theta = Vector::Zero(2);
  RowMatrix dX;
  Vector d_theta;
  const auto evaluate = [&] { likelihood.evaluate(X, theta, &dX, &d_theta); };
  const double evaluating = rate(cube, evaluate);
  allocations = 0;
  evaluate();
  const long count = allocations;
  std::printf("%7d %5ld %13.0f %8.0f %5.0f %10.0f %11ld\n", max_threads(), static_cast<long>(n),
              multiplying, factoring, solving, evaluating, count);
}
}  // namespace

#if defined(__GLIBC__)
extern "C" void* __libc_malloc(std::size_t);
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif

int main() {
  std::puts("GFLOP/s; the likelihood with its gradient counts as N^3 operations");
  std::puts("threads     N Eigen product Cholesky solve likelihood allocations");
  for (const int threads : {1, max_threads()}) {
    cap_threads(threads);
    for (const Index n : {100, 300, 1000, 3000}) measure(n);
  }
}
