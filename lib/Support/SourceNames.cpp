#include "Support/SourceNames.h"
#include "llvm/Demangle/Demangle.h"
#include <cstdlib>
#include <memory>

using namespace llvm;

namespace polylift {

std::string getSourceName(StringRef Symbol) {
  if (Symbol.consume_front("llvm."))
    return Symbol.split('.').first.str();
  // The demangler refers to its input, and does not look through a clone's
  // suffix, such as `.omp_outlined`.
  std::string Mangled = Symbol.split('.').first.str();
  ItaniumPartialDemangler Demangler;
  if (!Symbol.starts_with("_Z") || Demangler.partialDemangle(Mangled.c_str()))
    return Symbol.str();
  std::unique_ptr<char, decltype(&std::free)> Name(
      Demangler.isFunction() ? Demangler.getFunctionName(nullptr, nullptr)
                             : Demangler.finishDemangle(nullptr, nullptr),
      std::free);
  return Name.get();
}

} // namespace polylift
