#include "Target/MathFunctions.h"
#include "polylift/math.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace polylift {

const MathFunction *MathFunction::find(StringRef Name) {
  static constexpr MathFunction Functions[] = {
#define X(Name, Arguments, Results) {#Name, Arguments, Results},
      POLYLIFT_MATH_FUNCTIONS(X)
#undef X
  };
  const MathFunction *Found =
      find_if(Functions, [&](const MathFunction &F) { return F.Name == Name; });
  return Found == std::end(Functions) ? nullptr : Found;
}

const MathFunction *MathFunction::findForCallee(const Value &Callee) {
  StringRef Name = Callee.getName();
  return Name.consume_front(MathFunctionPrefix) ? find(Name) : nullptr;
}

/// `Complex` is the type for a `float _Complex`.
static SmallVector<Type *, 4> getTypes(StringRef Letters, Type *Complex) {
  LLVMContext &Context = Complex->getContext();
  return map_to_vector<4>(Letters, [&](char Letter) -> Type * {
    switch (toLower(Letter)) {
    case 'f':
      return Type::getFloatTy(Context);
    case 'd':
      return Type::getDoubleTy(Context);
    case 'i':
      return Type::getInt32Ty(Context);
    case 'l':
      return Type::getInt64Ty(Context);
    default:
      return Complex;
    }
  });
}

static Type *getHostComplexType(LLVMContext &Context) {
  return FixedVectorType::get(Type::getFloatTy(Context), 2);
}

static Type *getHostReturnType(StringRef Results, LLVMContext &Context) {
  SmallVector<Type *, 4> Types = getTypes(Results, getHostComplexType(Context));
  if (Types.size() > 1)
    return StructType::get(Context, Types);
  return Types.empty() ? Type::getVoidTy(Context) : Types.front();
}

FunctionType *MathFunction::getHostType(LLVMContext &Context) const {
  StringRef Returned = Results.take_until(isStoredResult);
  SmallVector<Type *, 4> Parameters =
      getTypes(Arguments, getHostComplexType(Context));
  Parameters.append(Results.size() - Returned.size(),
                    PointerType::getUnqual(Context));
  return FunctionType::get(getHostReturnType(Returned, Context), Parameters,
                           /*isVarArg=*/false);
}

FunctionType *MathFunction::getValueType(LLVMContext &Context) const {
  return FunctionType::get(getHostReturnType(Results, Context),
                           getTypes(Arguments, getHostComplexType(Context)),
                           /*isVarArg=*/false);
}

FunctionType *MathFunction::getDeviceType(LLVMContext &Context) const {
  Type *Complex = Type::getInt64Ty(Context);
  SmallVector<Type *, 4> Fields = getTypes(Results, Complex);
  Fields.push_back(Type::getInt32Ty(Context));
  return FunctionType::get(StructType::get(Context, Fields),
                           getTypes(Arguments, Complex), /*isVarArg=*/false);
}

} // namespace polylift
