#include "gp/mixture/partition.hpp"

#include <cmath>

namespace kernfold {
namespace {
double uniform(Random& random) { return std::uniform_real_distribution<double>()(random); }
}  // namespace

MixturePrior::MixturePrior(Labels labels, Index q, ClusterPrior prior, double concentration,
                           bool finite)
    : labels_(std::move(labels)),
      q_(q),
      concentration_(concentration),
      finite_(finite),
      empty_(std::max<Index>(q, 1), prior),
      whole_(empty_),
      halves_{empty_, empty_} {
  require(q > 0 && concentration > 0, "A mixture needs dimensions and a positive concentration.");
  require(labels_.size() > 1 && labels_.minCoeff() == 0 && labels_.maxCoeff() < labels_.size(),
          "A mixture needs two labels or more, numbered from 0.");
  count_ = labels_.maxCoeff() + 1;
  for (int c = 0; c < count_; ++c) require((labels_.array() == c).any(), "A cluster is empty.");
}

void MixturePrior::gather(RowMatrixView X) const {
  require(X.rows() == labels_.size() && X.cols() == q_, "X must have one latent for each label.");
  if (static_cast<int>(clusters_.size()) <= count_) clusters_.resize(count_ + 1, empty_);
  for (int c = 0; c <= count_; ++c) clusters_[c].clear();
  for (Index i = 0; i < X.rows(); ++i) clusters_[labels_[i]].add(X.row(i).data());
}

// One cluster's factor of p(X, z).
double MixturePrior::log_share(const Cluster& cluster) const {
  return cluster.log_marginal() + log_gamma(pull(cluster)) +
         (finite_ ? -log_gamma(concentration_) : std::log(concentration_));
}

double MixturePrior::evaluate(RowMatrixView X, RowMatrix& dX) const {
  gather(X);
  for (Index i = 0; i < X.rows(); ++i)
    clusters_[labels_[i]].add_gradient(X.row(i).data(), dX.row(i).data());
  double value = finite_ ? 0 : log_gamma(concentration_) - log_gamma(concentration_ + X.rows());
  for (int c = 0; c < count_; ++c) value += log_share(clusters_[c]);
  return value;
}

std::vector<Matrix> MixturePrior::precisions(RowMatrixView X) const {
  gather(X);
  std::vector<Matrix> of_clusters, of_latents;
  for (int c = 0; c < count_; ++c) of_clusters.push_back(clusters_[c].precision());
  for (int label : labels_) of_latents.push_back(of_clusters[label]);
  return of_latents;
}

// The last cluster takes the number of the empty one.
void MixturePrior::drop(int empty) {
  std::swap(clusters_[empty], clusters_[--count_]);
  for (int& label : labels_)
    if (label == count_) label = empty;
}

void MixturePrior::sweep(RowMatrixView X, Random& random) {
  gather(X);
  for (Index i = 0; i < X.rows(); ++i) {
    const double* x = X.row(i).data();
    Cluster& own = clusters_[labels_[i]];
    if (finite_ && own.size() == 1) continue;
    own.remove(x);
    if (own.size() == 0) drop(labels_[i]);

    const int choices = count_ + !finite_;  // The one after the last is empty.
    weights_.resize(choices);
    for (int c = 0; c < choices; ++c) weights_[c] = clusters_[c].log_predictive(x);
    const double largest = *std::max_element(weights_.begin(), weights_.end());
    double total = 0;
    for (int c = 0; c < choices; ++c) {
      total += std::exp(weights_[c] - largest) * (c < count_ ? pull(clusters_[c]) : concentration_);
      weights_[c] = total;
    }
    const auto chosen =
        std::lower_bound(weights_.begin(), weights_.end() - 1, total * uniform(random));
    labels_[i] = static_cast<int>(chosen - weights_.begin());
    clusters_[labels_[i]].add(x);
    if (labels_[i] == count_ && ++count_ == static_cast<int>(clusters_.size()))
      clusters_.push_back(empty_);
  }
}

// Deals `members_` to two halves that begin with the points `first` and `second`: at random, or as
// they are labelled now. Returns the log of the outcome's density over its chance of being dealt.
double MixturePrior::allocate(RowMatrixView X, Index first, Index second, Random* random) {
  for (Cluster& half : halves_) half.clear();
  halves_[0].add(X.row(first).data());
  halves_[1].add(X.row(second).data());
  sides_.clear();
  double log_chance = 0;
  for (Index i : members_) {
    const double* x = X.row(i).data();
    const double odds = halves_[1].log_predictive(x) - halves_[0].log_predictive(x) +
                        std::log(pull(halves_[1]) / pull(halves_[0]));
    const double log_total = std::max(odds, 0.0) + std::log(1 + std::exp(-std::abs(odds)));
    const bool side =
        random ? uniform(*random) < std::exp(odds - log_total) : labels_[i] == labels_[second];
    log_chance += side * odds - log_total;
    halves_[side].add(x);
    sides_.push_back(side);
  }
  return log_share(halves_[0]) + log_share(halves_[1]) - log_chance;
}

bool MixturePrior::split_or_merge(RowMatrixView X, Random& random) {
  gather(X);
  const Index n = X.rows(), first = std::uniform_int_distribution<Index>(0, n - 1)(random);
  const Index second = (first + std::uniform_int_distribution<Index>(1, n - 1)(random)) % n;
  const int a = labels_[first], b = labels_[second];
  if (finite_ && a == b) return false;

  members_.clear();
  whole_.clear();
  for (Index i = 0; i < n; ++i) {
    if (labels_[i] != a && labels_[i] != b) continue;
    whole_.add(X.row(i).data());
    if (i != first && i != second) members_.push_back(i);
  }
  std::shuffle(members_.begin(), members_.end(), random);
  const bool merging = !finite_ && a != b;
  const double before = a == b ? log_share(whole_) : allocate(X, first, second, nullptr);
  const double after = merging ? log_share(whole_) : allocate(X, first, second, &random);
  if (!(uniform(random) < std::exp(after - before))) return false;

  const int other = merging ? a : a == b ? count_++ : b;
  labels_[second] = other;
  for (std::size_t k = 0; k < members_.size(); ++k) labels_[members_[k]] = sides_[k] ? other : a;
  if (merging) drop(b);
  return true;
}
}  // namespace kernfold
