#ifndef POLYLIFT_MODEL_POLYNOMIAL_H
#define POLYLIFT_MODEL_POLYNOMIAL_H

#include "llvm/ADT/SmallVector.h"
#include <cstdint>
#include <map>
#include <optional>

namespace polylift {

/// A product of numbered atoms, in ascending order.
using Monomial = llvm::SmallVector<unsigned, 3>;

/// A monomial order: descending degree, then lexicographic.
struct DegreeOrder {
  bool operator()(const Monomial &A, const Monomial &B) const {
    return A.size() != B.size() ? A.size() > B.size() : A < B;
  }
};

std::optional<Monomial> divideMonomials(const Monomial &Dividend,
                                        const Monomial &Divisor);

/// A polynomial with integer coefficients.
class Polynomial {
public:
  Polynomial(int64_t Constant = 0) { addTerm({}, Constant); }
  Polynomial(const Monomial &Atoms, int64_t Coefficient) {
    addTerm(Atoms, Coefficient);
  }

  Polynomial operator+(const Polynomial &Other) const;
  Polynomial operator*(const Polynomial &Other) const;
  Polynomial operator-(const Polynomial &Other) const {
    return *this + Other * -1;
  }
  bool operator==(const Polynomial &) const = default;

  /// The leading term comes first.
  const std::map<Monomial, int64_t, DegreeOrder> &getTerms() const {
    return Terms;
  }
  int64_t getConstantTerm() const;
  std::optional<int64_t> asConstant() const;
  /// Returns true if the value is even for all integer atoms.
  bool isEven() const;
  /// Returns true if a coefficient overflowed, or the term count or degree
  /// exceeded its limit.
  bool exceedsLimits() const { return ExceedsLimits; }

private:
  void addTerm(const Monomial &Atoms, int64_t Coefficient);

  std::map<Monomial, int64_t, DegreeOrder> Terms;
  bool ExceedsLimits = false;
};

} // namespace polylift

#endif
