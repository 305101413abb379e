#include "gp/latent/back_constraints.hpp"

#include "linalg/lbfgs.hpp"
#include "linalg/product.hpp"

namespace kernfold {
KernelRidgeLatents::KernelRidgeLatents(std::shared_ptr<const Cholesky> factor, double ridge,
                                       Index q)
    : factor_(std::move(factor)), ridge_(ridge), q_(q) {
  require(factor_ && q > 0, "A back constraint needs a factor and at least one dimension.");
}

RowMatrix KernelRidgeLatents::smooth(const double* values) const {
  const Matrix V = Eigen::Map<const RowMatrix>(values, factor_->size(), q_);
  return V - ridge_ * factor_->solve(V);
}

void KernelRidgeLatents::forward(VectorView weights, RowMatrix& X) { X = smooth(weights.data()); }

void KernelRidgeLatents::backward(VectorView, const RowMatrix& dX, Eigen::Ref<Vector> d_weights) {
  Eigen::Map<RowMatrix>(d_weights.data(), dX.rows(), q_) = smooth(dX.data());  // It is symmetric.
}

NetworkLatents::NetworkLatents(RowMatrixView Y, Index hidden, Index q) : hidden_(hidden), q_(q) {
  require(Y.size() > 0 && hidden > 0 && q > 0, "A network needs inputs, units and outputs.");
  inputs_.setOnes(Y.rows(), Y.cols() + 1).leftCols(Y.cols()) = Y;
  activations_.setOnes(Y.rows(), hidden + 1);
}

Eigen::Map<const Matrix> NetworkLatents::first_layer(VectorView weights) const {
  return {weights.data(), inputs_.cols(), hidden_};
}

Eigen::Map<const Matrix> NetworkLatents::second_layer(VectorView weights) const {
  return {weights.data() + inputs_.cols() * hidden_, hidden_ + 1, q_};
}

void NetworkLatents::forward(VectorView weights, RowMatrix& X) {
  require(weights.size() == size(), "The network has another number of weights.");
  // tanh by way of exp, which Eigen 3.4 vectorises too.
  activations_.leftCols(hidden_) =
      1 - 2 / (1 + (2 * product(inputs_, first_layer(weights)).array()).exp());
  X = product(activations_, second_layer(weights));
}

void NetworkLatents::backward(VectorView weights, const RowMatrix& dX,
                              Eigen::Ref<Vector> d_weights) {
  const Matrix d_outputs = dX;
  Matrix d_hidden = product_nt(d_outputs, second_layer(weights).topRows(hidden_));
  d_hidden.array() *= 1 - activations_.leftCols(hidden_).array().square();
  d_weights << product_tn(inputs_, d_hidden).reshaped(),
      product_tn(activations_, d_outputs).reshaped();
}

Vector NetworkLatents::imitate(RowMatrixView target, VectorView weights, Index iterations) {
  require(target.rows() == inputs_.rows() && target.cols() == q_,
          "The target must have the shape of the latents.");
  LbfgsOptions options;
  options.max_iterations = iterations;
  options.first_step = 0.1;
  Lbfgs search(weights, options);
  RowMatrix error;
  Vector gradient(weights.size());
  while (search.running()) {
    forward(search.trial(), error);
    error -= target;
    backward(search.trial(), error, gradient);
    search.tell(error.squaredNorm() / 2, gradient);
  }
  return search.solution();
}
}  // namespace kernfold
