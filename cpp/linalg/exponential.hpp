#pragma once
#include "linalg/types.hpp"

namespace kernfold {
// exp() for array.unaryExpr(), good to two units in the last place. With AVX-512 it takes half the
// time of Eigen's own, which does not use that instruction set's table look-up.
struct Exponential : Eigen::internal::scalar_exp_op<double> {
  template <class Packet>
  Packet packetOp(const Packet& x) const {
    return Eigen::internal::pexp(x);
  }

#if defined(EIGEN_VECTORIZE_AVX512)
  // x = (n / 16) log 2 + r, with a whole n and |r| < 0.022.
  __m512d packetOp(__m512d x) const {
    const auto all = [](double value) { return _mm512_set1_pd(value); };
    // 2^(i / 16)
    const __m512d low = _mm512_setr_pd(1.0, 1.0442737824274138, 1.0905077326652577,
                                       1.1387886347566916, 1.189207115002721, 1.241857812073484,
                                       1.2968395546510096, 1.3542555469368927);
    const __m512d high = _mm512_setr_pd(1.4142135623730951, 1.4768261459394993, 1.5422108254079407,
                                        1.6104903319492543, 1.681792830507429, 1.7562521603732995,
                                        1.8340080864093424, 1.9152065613971474);
    const __m512d rounder = all(0x1.8p48);  // A sum with this keeps sixteenths in its last bits.
    x = _mm512_min_pd(all(800), _mm512_max_pd(all(-800), x));  // In this order a NaN survives.
    const __m512d rounded = _mm512_fmadd_pd(x, all(0x1.71547652b82fep0), rounder);
    const __m512d power = _mm512_sub_pd(rounded, rounder);
    __m512d r = _mm512_fnmadd_pd(power, all(0x1.62e42fefa39efp-1), x);
    r = _mm512_fnmadd_pd(power, all(0x1.abc9e3b39803fp-56), r);
    __m512d sum = all(1.0 / 5040);
    for (const double term : {1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0})
      sum = _mm512_fmadd_pd(sum, r, all(term));
    const __m512d root = _mm512_permutex2var_pd(low, _mm512_castpd_si512(rounded), high);
    return _mm512_scalef_pd(_mm512_fmadd_pd(_mm512_mul_pd(root, r), sum, root), power);
  }
#endif
};

// sqrt() of numbers that are not negative, good to two units in the last place. AVX-512's own root
// is slower than refining its estimate (Goldschmidt's iteration), and here inf gives 1e150.
struct SquareRoot : Eigen::internal::scalar_sqrt_op<double> {
  template <class Packet>
  Packet packetOp(const Packet& x) const {
    return Eigen::internal::psqrt(x);
  }

#if defined(EIGEN_VECTORIZE_AVX512)
  __m512d packetOp(__m512d x) const {
    const __m512d half = _mm512_set1_pd(0.5);
    x = _mm512_min_pd(_mm512_set1_pd(1e300), x);
    const __m512d estimate = _mm512_rsqrt14_pd(_mm512_max_pd(_mm512_set1_pd(1e-300), x));
    __m512d root = _mm512_mul_pd(x, estimate), slope = _mm512_mul_pd(half, estimate);
    const __m512d error = _mm512_fnmadd_pd(root, slope, half);
    root = _mm512_fmadd_pd(root, error, root), slope = _mm512_fmadd_pd(slope, error, slope);
    return _mm512_fmadd_pd(_mm512_fnmadd_pd(root, root, x), slope, root);
  }
#endif
};
}  // namespace kernfold

template <>
struct Eigen::internal::functor_traits<kernfold::SquareRoot>
    : functor_traits<scalar_sqrt_op<double>> {};

template <>
struct Eigen::internal::functor_traits<kernfold::Exponential>
    : functor_traits<scalar_exp_op<double>> {};
