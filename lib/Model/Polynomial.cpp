#include "Model/Polynomial.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>

namespace polylift {

constexpr size_t MaxTerms = 64;
constexpr size_t MaxDegree = 6;

std::optional<Monomial> divideMonomials(const Monomial &Dividend,
                                        const Monomial &Divisor) {
  if (!std::ranges::includes(Dividend, Divisor))
    return std::nullopt;
  Monomial Quotient;
  std::ranges::set_difference(Dividend, Divisor, std::back_inserter(Quotient));
  return Quotient;
}

void Polynomial::addTerm(const Monomial &Atoms, int64_t Coefficient) {
  int64_t &Sum = Terms[Atoms];
  ExceedsLimits |= llvm::AddOverflow(Sum, Coefficient, Sum) ||
                   Sum == INT64_MIN || Terms.size() > MaxTerms ||
                   Atoms.size() > MaxDegree;
  if (Sum == 0)
    Terms.erase(Atoms);
}

Polynomial Polynomial::operator+(const Polynomial &Other) const {
  Polynomial Sum = *this;
  Sum.ExceedsLimits |= Other.ExceedsLimits;
  for (const auto &[Atoms, Coefficient] : Other.Terms)
    Sum.addTerm(Atoms, Coefficient);
  return Sum;
}

Polynomial Polynomial::operator*(const Polynomial &Other) const {
  Polynomial Product;
  Product.ExceedsLimits = ExceedsLimits || Other.ExceedsLimits;
  for (const auto &[LeftAtoms, Left] : Terms)
    for (const auto &[RightAtoms, Right] : Other.Terms) {
      Monomial Atoms;
      std::ranges::merge(LeftAtoms, RightAtoms, std::back_inserter(Atoms));
      int64_t Coefficient = 0;
      Product.ExceedsLimits |= llvm::MulOverflow(Left, Right, Coefficient) != 0;
      Product.addTerm(Atoms, Coefficient);
    }
  return Product;
}

int64_t Polynomial::getConstantTerm() const {
  auto Found = Terms.find({});
  return Found == Terms.end() ? 0 : Found->second;
}

bool Polynomial::isEven() const {
  // Modulo two, every power of an atom equals the atom.
  std::map<Monomial, bool> IsOdd;
  for (const auto &[Atoms, Coefficient] : Terms) {
    Monomial Distinct;
    std::ranges::unique_copy(Atoms, std::back_inserter(Distinct));
    IsOdd[Distinct] ^= Coefficient % 2 != 0;
  }
  return !ExceedsLimits && std::ranges::none_of(IsOdd, [](const auto &Term) {
    return Term.second;
  });
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (Terms.empty() || Terms.begin()->first.empty())
    return getConstantTerm();
  return std::nullopt;
}

} // namespace polylift
