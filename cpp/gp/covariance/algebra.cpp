// Constants, noise, and the sums, products and powers of other terms.
#include "gp/covariance/term.hpp"

namespace kernfold {
namespace {
PatchArray value_of(const Term& term, const Patch& patch, const double* parameters) {
  PatchArray K = PatchArray::Zero(kPanel, patch.cols.size());
  term.add_value(patch, parameters, 1, view(K));
  return K;
}

struct Constant final : Term {
  Constant() : Term(1, 0) {}
  void add_value(const Patch&, const double* p, double scale, Strip K) const override {
    K += scale * p[0];
  }
  double add_gradient(const Patch&, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    const double total = scale * p[0] * W.sum();
    gradient.d_log_parameters[0] += total;
    return total;
  }
};

struct White final : Term {
  White() : Term(1, 0) {}
  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    if (patch.has_diagonal())
      K.matrix().diagonal(patch.row - patch.cols.begin).array() += scale * p[0];
  }
  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    if (!patch.has_diagonal()) return 0;
    const double total = scale * p[0] * W.matrix().diagonal(patch.row - patch.cols.begin).sum();
    gradient.d_log_parameters[0] += total;
    return total;
  }
};

struct Pair : Term {
  Pair(TermPointer a, TermPointer b)
      : Term(a->size + b->size, std::max(a->dimensions, b->dimensions)), left(a), right(b) {
    require(a->dimensions == 0 || b->dimensions == 0 || a->dimensions == b->dimensions,
            "The kernel's terms disagree on the number of input dimensions.");
  }
  const TermPointer left, right;
};

struct Sum final : Pair {
  using Pair::Pair;
  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    left->add_value(patch, p, scale, K);
    right->add_value(patch, p + left->size, scale, K);
  }
  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    const double first = left->add_gradient(patch, p, scale, W, gradient);
    return first + right->add_gradient(patch, p + left->size, scale, W, gradient.after(left->size));
  }
};

struct Product final : Pair {
  using Pair::Pair;
  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    K += scale * value_of(*left, patch, p) * value_of(*right, patch, p + left->size);
  }
  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    PatchArray weights = W * value_of(*right, patch, p + left->size);
    left->add_gradient(patch, p, scale, const_view(weights), gradient);
    weights = W * value_of(*left, patch, p);
    return right->add_gradient(patch, p + left->size, scale, const_view(weights),
                               gradient.after(left->size));
  }
};

// A product with a constant, which rides along in `scale` and costs no pass over the patch.
struct Scaled final : Term {
  Scaled(TermPointer term, bool constant_first)
      : Term(term->size + 1, term->dimensions),
        term(term),
        constant_at(constant_first ? 0 : term->size),
        term_at(constant_first ? 1 : 0) {}
  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    term->add_value(patch, p + term_at, scale * p[constant_at], K);
  }
  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    const double total =
        term->add_gradient(patch, p + term_at, scale * p[constant_at], W, gradient.after(term_at));
    gradient.d_log_parameters[constant_at] += total;
    return total;
  }
  const TermPointer term;
  const Index constant_at, term_at;
};

struct Power final : Term {
  Power(TermPointer base, double exponent)
      : Term(base->size, base->dimensions), base(base), exponent(exponent) {}
  PatchArray raise(const PatchArray& k) const { return k.pow(exponent); }
  void add_value(const Patch& patch, const double* p, double scale, Strip K) const override {
    K += scale * raise(value_of(*base, patch, p));
  }
  double add_gradient(const Patch& patch, const double* p, double scale, ConstStrip W,
                      PatchGradient gradient) const override {
    const PatchArray k = value_of(*base, patch, p);
    const PatchArray weighted = W * raise(k);
    // Where the base has underflowed to zero, so has the derivative of its power.
    const PatchArray weights = (k != 0).select(weighted / k, 0.0);
    base->add_gradient(patch, p, scale * exponent, const_view(weights), gradient);
    return scale * weighted.sum();
  }
  const TermPointer base;
  const double exponent;
};

const Registered<Term> constant("constant_term", construct<Term, Constant>);
const Registered<Term> white("white_term", construct<Term, White>);
}  // namespace

TermPointer sum_term(TermPointer left, TermPointer right) {
  return std::make_shared<Sum>(left, right);
}

TermPointer product_term(TermPointer left, TermPointer right) {
  if (dynamic_cast<Constant*>(left.get())) return std::make_shared<Scaled>(right, true);
  if (dynamic_cast<Constant*>(right.get())) return std::make_shared<Scaled>(left, false);
  return std::make_shared<Product>(left, right);
}

TermPointer power_term(TermPointer base, double exponent) {
  return exponent == 1 ? base : std::make_shared<Power>(base, exponent);
}
}  // namespace kernfold
