// Covariance functions and priors that are made from a few numbers name themselves in their own
// file, and Python then finds them as functions of the core:
//
//   const Registered<Term> rbf("rbf_term", construct<Term, Rbf, Index>);
#pragma once
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "linalg/types.hpp"

namespace kernfold {
template <class Base, class Part, class... Arguments>
std::shared_ptr<Base> construct(Arguments... arguments) {
  return std::make_shared<Part>(arguments...);
}

template <class Base>
class Registered {
 public:
  using Maker = std::function<std::shared_ptr<Base>(const std::vector<double>&)>;

  template <class... Arguments>
  Registered(const char* name, std::shared_ptr<Base> (*make)(Arguments...)) {
    makers()[name] = adapt(make, std::index_sequence_for<Arguments...>());
  }

  static std::map<std::string, Maker>& makers() {
    static std::map<std::string, Maker> by_name;
    return by_name;
  }

 private:
  template <class... Arguments, size_t... i>
  static Maker adapt(std::shared_ptr<Base> (*make)(Arguments...), std::index_sequence<i...>) {
    return [make](const std::vector<double>& numbers) {
      require(numbers.size() == sizeof...(i), "This part takes another number of arguments.");
      return make(static_cast<Arguments>(numbers[i])...);
    };
  }
};
}  // namespace kernfold
