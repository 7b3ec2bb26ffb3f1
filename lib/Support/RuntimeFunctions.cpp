#include "Support/RuntimeFunctions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace polylift {
namespace {

/// The plugin and the programs that it compiles share one C data model.
template <typename CType> Type *lowerType(LLVMContext &Context) {
  if constexpr (std::is_void_v<CType>) {
    return Type::getVoidTy(Context);
  } else if constexpr (std::is_pointer_v<CType>) {
    return PointerType::getUnqual(Context);
  } else if constexpr (std::is_array_v<CType>) {
    return ArrayType::get(lowerType<std::remove_extent_t<CType>>(Context),
                          std::extent_v<CType>);
  } else {
    static_assert(std::is_integral_v<CType> || std::is_enum_v<CType>);
    static_assert(sizeof(CType) >= sizeof(int), "needs an extension attribute");
    return Type::getIntNTy(Context, sizeof(CType) * CHAR_BIT);
  }
}

template <typename CType, bool IsVariadic = false> struct Signature;

template <typename Result, typename... Parameters, bool IsVariadic>
struct Signature<Result(Parameters...), IsVariadic> {
  static FunctionType *lower(LLVMContext &Context) {
    return FunctionType::get(lowerType<Result>(Context),
                             {lowerType<Parameters>(Context)...}, IsVariadic);
  }
};

template <typename Result, typename... Parameters>
struct Signature<Result(Parameters..., ...)>
    : Signature<Result(Parameters...), true> {};

struct FunctionInfo {
  StringLiteral Name, SymbolName;
  FunctionType *(*LowerType)(LLVMContext &);
};

constexpr FunctionInfo Functions[] = {
#define POLYLIFT_FUNCTION(Result, Name, ...)                                   \
  {#Name, POLYLIFT_SYMBOL_NAME(Name), Signature<decltype(::Name)>::lower},
#include "polylift/RuntimeFunctions.def"
};

struct VariableInfo {
  StringLiteral SymbolName;
  Type *(*LowerType)(LLVMContext &);
  GlobalValue::ThreadLocalMode Mode;
};

constexpr VariableInfo Variables[] = {
#define POLYLIFT_VARIABLE(Type, Name)                                          \
  {POLYLIFT_SYMBOL_NAME(Name), lowerType<Type>, GlobalValue::NotThreadLocal},
#define POLYLIFT_THREAD_LOCAL(Type, Name)                                      \
  {POLYLIFT_SYMBOL_NAME(Name), lowerType<Type>,                                \
   GlobalValue::InitialExecTLSModel},
#include "polylift/RuntimeFunctions.def"
};

std::optional<runtime::Function> findByKey(StringLiteral FunctionInfo::*Key,
                                           StringRef Value) {
  if (!Value.starts_with("polylift_"))
    return std::nullopt;
  for (auto [Index, Info] : enumerate(Functions))
    if (Info.*Key == Value)
      return static_cast<runtime::Function>(Index);
  return std::nullopt;
}

} // namespace

StringRef getSymbolName(runtime::Function Callee) {
  return Functions[Callee].SymbolName;
}

FunctionType *getFunctionType(LLVMContext &Context, runtime::Function Callee) {
  return Functions[Callee].LowerType(Context);
}

std::optional<runtime::Function> findRuntimeFunction(StringRef Name) {
  return findByKey(&FunctionInfo::Name, Name);
}

std::optional<runtime::Function> getCalledRuntimeFunction(const Value &V) {
  const auto *Call = dyn_cast<CallBase>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee ? findByKey(&FunctionInfo::SymbolName, Callee->getName())
                : std::nullopt;
}

static bool acceptsArguments(const FunctionType &Declared,
                             ArrayRef<Value *> Arguments) {
  if (Declared.isVarArg())
    Arguments = Arguments.take_front(Declared.getNumParams());
  return equal(Declared.params(),
               map_range(Arguments, std::mem_fn(&Value::getType)));
}

CallInst *callRuntime(IRBuilderBase &B, runtime::Function Callee,
                      ArrayRef<Value *> Arguments) {
  FunctionType *Declared = getFunctionType(B.getContext(), Callee);
  if (!acceptsArguments(*Declared, Arguments))
    reportFatalInternalError(
        "polylift: the arguments do not match the declaration of " +
        Functions[Callee].Name);
  CallInst *Call =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                       getSymbolName(Callee), Declared),
                   Arguments);
  Call->setDoesNotThrow();
  return Call;
}

GlobalVariable *declareRuntimeVariable(Module &Program,
                                       runtime::Variable Variable) {
  const VariableInfo &Info = Variables[Variable];
  GlobalVariable *Global = Program.getOrInsertGlobal(
      Info.SymbolName, Info.LowerType(Program.getContext()));
  Global->setThreadLocalMode(Info.Mode);
  return Global;
}

FunctionType *getInspectorType(LLVMContext &Context) {
  return Signature<polylift_inspector>::lower(Context);
}

} // namespace polylift
