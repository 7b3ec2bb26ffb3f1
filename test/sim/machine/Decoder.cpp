#include "machine/Decoder.h"

#include <algorithm>

namespace sim {

static void jump(const Op *I, uint64_t *R, Thread &T) {
  ++T.Branches;
  SIM_GOTO(I->Target);
}

template <bool When> static void jumpIf(const Op *I, uint64_t *R, Thread &T) {
  ++T.Branches;
  if (fromBits<bool>(R[I->Src[0]]) == When)
    SIM_GOTO(I->Target);
  SIM_GOTO(I + 1);
}

static void faultOnUnknown(const Op *I, uint64_t *, Thread &T) {
  T.fault(I, CUDA_ERROR_ILLEGAL_INSTRUCTION, "unknown instruction");
}

static const Rule &findRule(std::string_view Name, std::string_view Opcode) {
  using Table = std::unordered_map<std::string_view, const Rule *>;
  // Never destroyed, since exit handlers may still load kernels.
  static const Table &General = *[] {
    auto *Rules = new Table;
    for (auto Family : {getBitRules(), getControlRules(), getIntegerRules(),
                        getMemoryRules(), getMoveRules(), getWarpRules()})
      for (const Rule &R : Family)
        Rules->emplace(R.Name, &R);
    return Rules;
  }();
  std::span<const Rule> ForType;
  if (Opcode.ends_with(".f32") || Opcode.ends_with(".f64"))
    ForType = getFloatRules();
  else if (Opcode.ends_with(".f16") || Opcode.ends_with("16x2"))
    ForType = getHalfRules();
  for (const Rule &R : ForType)
    if (R.Name == Name)
      return R;
  auto Found = General.find(Name);
  requireKnown(Found != General.end());
  return *Found->second;
}

bool Decoder::take(std::string_view Modifier) {
  auto Found = std::ranges::find(Modifiers, Modifier);
  if (Found == Modifiers.end())
    return false;
  Modifiers.erase(Found);
  return true;
}

int Decoder::takeOneOf(std::initializer_list<std::string_view> Choices) {
  for (const std::string_view &Choice : Choices)
    if (take(Choice))
      return static_cast<int>(&Choice - Choices.begin());
  return -1;
}

void Decoder::dropPrefixed(std::string_view Prefix) {
  std::erase_if(Modifiers,
                [&](std::string_view M) { return M.starts_with(Prefix); });
}

Type Decoder::takeType() {
  for (std::string_view Modifier : Modifiers)
    if (std::optional<Type> Ty = parseType(Modifier)) {
      take(Modifier);
      return *Ty;
    }
  throw UnknownInstruction();
}

Space Decoder::takeSpace() {
  for (std::string_view Modifier : Modifiers)
    if (std::optional<Space> Where = parseSpace(Modifier)) {
      take(Modifier);
      return *Where;
    }
  return Space::Generic;
}

const Operand &Decoder::getOperand(size_t N) const {
  requireKnown(N < getOperandCount());
  return Inst->Operands[N];
}

Slot Decoder::getSlot(uint64_t Register) {
  if (Register < SpecialRegisterCount)
    return Register;
  auto [Entry, IsNew] = Registers.try_emplace(Register);
  if (IsNew)
    Entry->second = createTemporary();
  return Entry->second;
}

Slot Decoder::getConstant(uint64_t Value) {
  auto [Entry, IsNew] = Constants.try_emplace(Value);
  if (IsNew) {
    Entry->second = createTemporary();
    Result.Constants.emplace_back(Entry->second, Value);
  }
  return Entry->second;
}

Slot Decoder::getSource(const Operand &Value, Type As) {
  switch (Value.Kind) {
  case Operand::Register:
    if (Value.Negated)
      return emitPure(createTemporary(), {getSlot(Value.Value)},
                      [](bool A) { return !A; });
    return getSlot(Value.Value);
  case Operand::Integer:
  case Operand::Single:
  case Operand::Double:
    return getConstant(Value.getLiteralBits(As));
  case Operand::Symbol:
    return getConstant(getAddress(*Value.Var) + Value.Offset);
  default:
    throw UnknownInstruction();
  }
}

Slot Decoder::getDest(const Operand &Value) {
  if (Value.Kind == Operand::Sink)
    return createTemporary();
  requireKnown(Value.Kind == Operand::Register &&
               Value.Value >= SpecialRegisterCount);
  return getSlot(Value.Value);
}

std::pair<Slot, Slot> Decoder::getDestPair() {
  const Operand &Both = getOperand(0);
  if (Both.Kind == Operand::Pair)
    return {getDest(Both.Items[0]), getDest(Both.Items[1])};
  return {getDest(Both), createTemporary()};
}

uint64_t Decoder::getAddress(const Variable &V) {
  if (V.Where == Space::Global || V.Where == Space::Const)
    return V.Address;
  if (!V.Defined)
    return Result.SharedBytes;
  auto [Entry, IsNew] = Addresses.try_emplace(&V);
  if (IsNew) {
    uint64_t &Used = V.Where == Space::Shared  ? Result.SharedBytes
                     : V.Where == Space::Param ? Result.ParameterBytes
                                               : Result.LocalBytes;
    Entry->second = alignTo(Used, V.Alignment);
    Used = Entry->second + V.Size;
  }
  return Entry->second;
}

Slot Decoder::getReturnAddress(const Function &Callee) {
  return Functions.at(&Callee).ReturnAddress;
}

const uint32_t *Decoder::storeList(std::vector<uint32_t> List) {
  return Result.Lists.emplace_back(std::move(List)).data();
}

Op &Decoder::emit(Handler Run, Slot Dest, std::array<Slot, 4> Src) {
  Result.Origins.push_back({Func, Inst});
  Op &New = Result.Ops.emplace_back();
  New.Run = Run;
  New.Dest = Dest;
  New.Src = Src;
  return New;
}

Op &Decoder::emitWithOperands(Handler Run, std::span<const Type> Types) {
  requireKnown(getOperandCount() == Types.size() + 1);
  std::array<Slot, 4> Src = {};
  for (size_t N = 0; N < Types.size(); ++N)
    Src[N] = getSource(N + 1, Types[N]);
  return emit(Run, getDest(), Src);
}

void Decoder::emitJump(const Operand &Label) {
  requireKnown(Label.Kind == Operand::Label);
  JumpsToInstructions.emplace_back(Result.Ops.size(),
                                   Func->Labels[Label.Value]);
  emit(jump);
}

void Decoder::linkCall(const Function &Callee) {
  Calls.emplace_back(Result.Ops.size() - 1, &Callee);
}

void Decoder::decodeUnguarded() {
  Modifiers.clear();
  std::string_view Name = Inst->Opcode;
  for (size_t Dot; (Dot = Name.rfind('.')) != std::string_view::npos;) {
    Modifiers.insert(Modifiers.begin(), Name.substr(Dot + 1));
    Name = Name.substr(0, Dot);
  }
  size_t First = Result.Ops.size();
  try {
    findRule(Name, Inst->Opcode).Decode(*this);
    requireKnown(Modifiers.empty());
  } catch (const UnknownInstruction &) {
    emit(faultOnUnknown);
    Result.Ops[First].Run = faultOnUnknown;
  }
}

void Decoder::decodeGuarded() {
  const Operand &Guard = Inst->Guard;
  require(Guard.Kind == Operand::Register, "a guard must be a predicate",
          CUDA_ERROR_INVALID_PTX);
  size_t Test = Result.Ops.size();
  bool IsBranch = Inst->Opcode == "bra" || Inst->Opcode == "bra.uni";
  // A branch tests its own guard. Anything else is jumped over.
  if (!IsBranch)
    emit(jump);
  decodeUnguarded();
  if (!IsBranch)
    JumpsToOps.emplace_back(Test, Result.Ops.size());
  if (Op &Jump = Result.Ops[Test]; Jump.Run == jump) {
    Jump.Run = IsBranch != Guard.Negated ? jumpIf<true> : jumpIf<false>;
    Jump.Src[0] = getSlot(Guard.Value);
  }
}

void Decoder::decodeFunction(const Function &F) {
  static const Instruction &Return = *new Instruction{"ret", 0, {}, {}};
  Func = &F;
  Functions[&F].FirstOp = Result.Ops.size();
  std::vector<size_t> FirstOps;
  for (size_t N = 0; N <= F.Body.size(); ++N) {
    Inst = N < F.Body.size() ? &F.Body[N] : &Return;
    FirstOps.push_back(Result.Ops.size());
    if (Inst->Guard.Kind == Operand::Sink)
      decodeUnguarded();
    else
      decodeGuarded();
  }
  for (auto [From, To] : JumpsToInstructions)
    JumpsToOps.emplace_back(From, FirstOps[To]);
  JumpsToInstructions.clear();
}

/// Finds the functions that `F` reaches, and allocates their variables.
void Decoder::discoverCallees(const Function &F) {
  auto [Entry, IsNew] = Functions.try_emplace(&F);
  FunctionInfo &Info = Entry->second;
  if (Info.InProgress)
    throw Error(CUDA_ERROR_NOT_SUPPORTED,
                "'" + std::string(F.Name) + "' is recursive");
  if (!IsNew)
    return;
  Info = {.ReturnAddress = createTemporary(), .InProgress = true};
  Reached.push_back(&F);
  for (const Instruction &I : F.Body)
    for (const Operand &Value : I.Operands) {
      if (Value.Func)
        discoverCallees(*Value.Func);
      if (Value.Var)
        getAddress(*Value.Var);
    }
  Info.InProgress = false;
}

void Decoder::decode(const Function &Entry) {
  for (const Variable *V : Entry.Parameters)
    Result.Parameters.push_back({getAddress(*V), V->Size});
  discoverCallees(Entry);
  Result.SharedBytes = alignTo(Result.SharedBytes, 16);
  for (const Function *F : Reached)
    decodeFunction(*F);
  for (auto [From, Callee] : Calls)
    JumpsToOps.emplace_back(From, Functions[Callee].FirstOp);
  for (auto [From, To] : JumpsToOps)
    Result.Ops[From].Target = &Result.Ops[To];
}

std::unique_ptr<Kernel> decodeKernel(const Function &Entry, bool Interleave) {
  static uint64_t Decoded = 0;
  auto Result = std::make_unique<Kernel>();
  Result->Source = &Entry;
  Result->Serial = ++Decoded;
  Decoder(*Result, Interleave).decode(Entry);
  return Result;
}

} // namespace sim
