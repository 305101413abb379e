#include "gp/covariance/radial.hpp"

namespace kernfold {
namespace {
// Adds to r2, or starts it with, the squared distances along Count dimensions from `first`.
template <Index Count, bool Start, class Scale>
[[gnu::flatten]] void add_squares(const Patch& patch, Index first, Scale scale, PatchArray& r2) {
  PanelColumn x[Count];
  const double* z[Count];
  double inverse[Count];
  for (Index q = 0; q < Count; ++q)
    x[q] = patch.x(first + q), z[q] = patch.z(first + q).data(), inverse[q] = 1 / scale(first + q);
  for (Index j = 0, width = r2.cols(); j < width; ++j) {
    PanelColumn sum = ((x[0] - z[0][j]) * inverse[0]).square();
    if constexpr (!Start) sum += r2.col(j);
#pragma GCC unroll 2
    for (Index q = 1; q < Count; ++q) sum += ((x[q] - z[q][j]) * inverse[q]).square();
    r2.col(j) = sum;
  }
}

// With d = x - z along dimension q, returns sum(H o d^2). Adds weight * H o d, summed over each
// row to dX and over each column, negated, to dZ.
template <bool WithInputs>
double pull_back(const Patch& patch, Index q, const PatchArray& H, double weight,
                 PatchGradient gradient) {
  const PanelColumn x = patch.x(q);
  const double* z = patch.z(q).data();
  double* dz = gradient.dZ ? &(*gradient.dZ)(patch.cols.begin, q) : nullptr;
  PanelColumn first = PanelColumn::Zero(), second = PanelColumn::Zero();
  for (Index j = 0, width = H.cols(); j < width; ++j) {
    const PanelColumn d = x - z[j];
    const PanelColumn Hd = H.col(j) * d;
    second += Hd * d;
    if constexpr (WithInputs) {
      first += Hd;
      if (dz) dz[j] -= weight * Hd.sum();
    }
  }
  if (gradient.dX) gradient.dX->col(q).segment<kPanel>(patch.row).array() += weight * first;
  return second.sum();
}
}  // namespace

RadialTerm::RadialTerm(Index scales, bool has_shape)
    : Term(has_shape + scales, scales > 1 ? scales : 0), has_shape_(has_shape) {
  require(scales > 0, "A kernel needs at least one length scale.");
}

// From differences, since |x|^2 + |z|^2 - 2 x'z loses the distances between close points.
PatchArray RadialTerm::squared_distances(const Patch& patch, const double* parameters) const {
  PatchArray r2(kPanel, patch.cols.size());
  if (patch.X.cols() == 0) {
    r2.setZero();
    return r2;
  }
  const auto scale = [&](Index q) { return parameters[scale_index(q)]; };
  Index q = patch.X.cols() % 3;
  if (q == 0)
    add_squares<3, true>(patch, 0, scale, r2), q = 3;
  else if (q == 1)
    add_squares<1, true>(patch, 0, scale, r2);
  else
    add_squares<2, true>(patch, 0, scale, r2);
  for (; q < patch.X.cols(); q += 3) add_squares<3, false>(patch, q, scale, r2);
  return r2;
}

std::pair<Vector, Vector> RadialTerm::tabulate(VectorView r2) const {
  require(!has_shape_, "This covariance function has a shape as well as length scales.");
  Vector values(r2.size()), by_r2(r2.size());
  for (Index i = 0; i < count_pieces(r2.size(), kPanel * kTile); ++i) {
    const Range part = piece(i, kPanel * kTile, r2.size());
    const auto flat = [&](PatchArray& a) { return Eigen::Map<Vector>(a.data(), part.size()); };
    PatchArray distances = PatchArray::Zero(kPanel, count_pieces(part.size(), kPanel)), k;
    flat(distances) = r2.segment(part.begin, part.size());
    Slopes slopes;
    profile(distances, 0, k, &slopes);
    values.segment(part.begin, part.size()) = flat(k);
    by_r2.segment(part.begin, part.size()) = flat(slopes.by_r2);
  }
  return {values, by_r2};
}

void RadialTerm::add_value(const Patch& patch, const double* parameters, double scale,
                           Strip K) const {
  PatchArray k;
  profile(squared_distances(patch, parameters), parameters[0], k, nullptr);
  K += scale * k;
}

double RadialTerm::add_gradient(const Patch& patch, const double* parameters, double scale,
                                ConstStrip W, PatchGradient gradient) const {
  PatchArray k;
  Slopes slopes;
  profile(squared_distances(patch, parameters), parameters[0], k, &slopes);
  if (has_shape_) gradient.d_log_parameters[0] += scale * (W * slopes.by_log_shape).sum();
  const PatchArray& H = slopes.by_r2 *= W;
  for (Index q = 0; q < patch.X.cols(); ++q) {
    const Index own = scale_index(q);
    const double weight = 2 * scale / (parameters[own] * parameters[own]);
    const auto pull = gradient.dX || gradient.dZ ? pull_back<true> : pull_back<false>;
    gradient.d_log_parameters[own] -= weight * pull(patch, q, H, weight, gradient);
  }
  return scale * (W * k).sum();
}
}  // namespace kernfold
