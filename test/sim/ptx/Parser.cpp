// Recursive descent over one PTX file. Instructions are kept as an opcode and
// operands; the decoder interprets them.
#include "ptx/Lexer.h"
#include "ptx/Program.h"

#include <bit>
#include <charconv>

namespace sim {
namespace {

constexpr size_t MaxNesting = 256;
constexpr uint64_t MaxVariableBytes = uint64_t(1) << 32;

enum class Linkage : uint8_t { Internal, Visible, Weak, External };

struct Scope {
  /// `%r<Count>` declares %r0 and those after it.
  struct RegisterRange {
    Operand First;
    uint64_t Count;
  };
  struct LabelUse {
    std::string_view Name;
    size_t Index;
  };
  std::unordered_map<std::string_view, Operand> Names;
  std::unordered_map<std::string_view, RegisterRange> Ranges;
  std::unordered_map<std::string_view, uint32_t> Labels;
  std::vector<LabelUse> LabelUses;
};

Operand makeOperand(Operand::Form Kind, uint64_t Value = 0) {
  Operand Result;
  Result.Kind = Kind;
  Result.Value = Value;
  return Result;
}

class Parser {
public:
  Parser(Program &Whole, std::string_view Text) : Whole(Whole), In(Text) {
    declareSpecialRegisters();
  }

  void parseFile(PtxLimits Limits) {
    parseHeader(Limits);
    while (!In.peek().empty())
      if (!skipAnnotation())
        parseGlobal();
  }

private:
  void declareSpecialRegisters() {
    auto &Names = Scopes.emplace_back().Names;
    uint64_t Number = 0;
    for (const char *Name :
         {"%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z",
          "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y",
          "%nctaid.z", "%laneid", "%warpid", "%dynamic_smem_size"})
      Names[Name] = makeOperand(Operand::Register, Number++);
    Names["WARP_SZ"] = makeOperand(Operand::Integer, 32);
    Names["_"] = Operand();
  }

  void parseHeader(PtxLimits Limits) {
    In.expect(".version");
    if (10 * std::bit_cast<double>(In.takeNumber().Value) > Limits.Version + .5)
      In.fail("this PTX version is newer than the driver",
              CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    In.expect(".target");
    std::string_view Name = In.takeWord();
    if (Name.starts_with("sm_"))
      std::from_chars(Name.begin() + 3, Name.end(), Target);
    if (Target == 0 || Target > Limits.Target ||
        (Name.ends_with('a') && Target != Limits.Target))
      In.fail("cannot run " + std::string(Name) + " code on sm_" +
              std::to_string(Limits.Target));
    while (In.accept(","))
      In.takeWord();
    In.expect(".address_size");
    In.expect("64");
  }

  /// Skips a directive that does not affect execution, if one is next.
  bool skipAnnotation() {
    if (In.peek() == ".loc" || In.peek() == ".file") {
      In.skipLine();
      return true;
    }
    if (In.peek() != ".pragma" && In.peek() != ".section")
      return false;
    std::string_view End = In.take() == ".pragma" ? ";" : "}";
    while (!In.accept(End))
      In.take();
    return true;
  }

  void parseGlobal() {
    Linkage Link = Linkage::Internal;
    if (In.accept(".visible"))
      Link = Linkage::Visible;
    else if (In.accept(".weak") || In.accept(".common"))
      Link = Linkage::Weak;
    else if (In.accept(".extern"))
      Link = Linkage::External;
    if (In.peek() == ".entry" || In.peek() == ".func")
      parseFunction(Link);
    else
      parseGlobalVariable(Link);
  }

  /// The one object behind all declarations of a name, in any file.
  template <class T>
  T &declareGlobal(std::string_view Name, Linkage Link, Operand::Form Kind,
                   T *Operand::*Member, std::deque<T> &Storage) {
    Operand &Known = Scopes.front().Names[Name];
    if (Known.Kind == Operand::Sink) {
      Operand &First = Link == Linkage::Internal ? Known : Whole.Exported[Name];
      if (First.Kind == Operand::Sink) {
        First.Kind = Kind;
        First.*Member = &Storage.emplace_back();
        (First.*Member)->Name = Name;
      }
      Known = First;
    }
    if (Known.Kind != Kind)
      In.fail("conflicting declarations of '" + std::string(Name) + "'");
    return *(Known.*Member);
  }

  template <class T> void define(T &Declared, T Definition, Linkage Link) {
    if (Declared.Defined && Link != Linkage::Weak)
      In.fail("'" + std::string(Declared.Name) + "' is defined twice");
    if (Declared.Defined)
      return;
    Definition.Used = Declared.Used;
    Definition.Defined = Link != Linkage::External;
    Declared = std::move(Definition);
  }

  std::optional<Space> peekSpace() const {
    return In.peek().starts_with('.') ? parseSpace(In.peek().substr(1))
                                      : std::nullopt;
  }

  Type takeType() {
    std::optional<Type> Result;
    if (In.peek().starts_with('.'))
      Result = parseType(In.peek().substr(1));
    if (!Result)
      In.failExpecting("a type");
    In.take();
    return *Result;
  }

  Variable parseVariable() {
    Variable V;
    std::optional<Space> Where = peekSpace();
    if (!Where)
      In.failExpecting("a declaration");
    In.take();
    V.Where = *Where;
    uint64_t Alignment = In.accept(".align") ? In.takeInteger() : 1;
    if (!std::has_single_bit(Alignment) || Alignment > MaxVariableBytes)
      In.fail("bad alignment");
    V.Element = takeType();
    V.Size = V.Element.Bytes;
    V.Alignment = std::max(Alignment, V.Size);
    if (In.accept(".ptr")) {
      if (peekSpace())
        In.take();
      if (In.accept(".align"))
        In.takeInteger();
    }
    V.Name = In.takeWord();
    while (In.accept("[")) {
      uint64_t Count = In.isAtNumber() ? In.takeInteger() : 0;
      if (__builtin_mul_overflow(V.Size, Count, &V.Size) ||
          V.Size > MaxVariableBytes)
        In.fail("the array is too large");
      In.expect("]");
    }
    return V;
  }

  void parseGlobalVariable(Linkage Link) {
    Variable V = parseVariable();
    Variable &Declared = declareGlobal(V.Name, Link, Operand::Symbol,
                                       &Operand::Var, Whole.Variables);
    if (In.accept("=")) {
      V.Initialiser =
          In.accept("{") ? parseList("}").Items : std::vector{parseValue()};
      uint64_t Bytes = V.Initialiser.size() * V.Element.Bytes;
      if (V.Size != 0 && Bytes > V.Size)
        In.fail("too many initial values");
      V.Size = std::max(V.Size, Bytes);
    }
    In.expect(";");
    if (Link != Linkage::External || !Declared.Defined)
      define(Declared, std::move(V), Link);
  }

  Variable *parseLocalVariable(bool IsKernelParameter) {
    Variable &V = Whole.Variables.emplace_back(parseVariable());
    V.Defined = true;
    if (V.Where == Space::Param && !IsKernelParameter)
      V.Where = Space::Local;
    Operand &Name = Scopes.back().Names[V.Name] = makeOperand(Operand::Symbol);
    Name.Var = &V;
    return &V;
  }

  std::vector<Variable *> parseParameters(bool OfKernel) {
    std::vector<Variable *> Parameters;
    if (!In.accept("(") || In.accept(")"))
      return Parameters;
    do
      Parameters.push_back(parseLocalVariable(OfKernel));
    while (In.accept(","));
    In.expect(")");
    return Parameters;
  }

  unsigned parseProduct() {
    unsigned Product = In.takeInteger();
    while (In.accept(","))
      Product *= In.takeInteger();
    return Product;
  }

  void parseTuningDirectives(Function &F) {
    for (;;) {
      if (In.accept(".maxntid"))
        F.MaxThreads = parseProduct();
      else if (In.accept(".reqntid"))
        F.MaxThreads = F.RequiredThreads = parseProduct();
      else if (In.accept(".minnctapersm") || In.accept(".maxnreg"))
        In.takeInteger();
      else if (!In.accept(".noreturn") && !skipAnnotation())
        return;
    }
  }

  void parseFunction(Linkage Link) {
    Function F;
    F.IsKernel = In.take() == ".entry";
    F.Target = Target;
    Scopes.emplace_back();
    F.Results = parseParameters(false);
    F.Name = In.takeWord();
    Function &Declared = declareGlobal(F.Name, Link, Operand::Callee,
                                       &Operand::Func, Whole.Functions);
    F.Parameters = parseParameters(F.IsKernel);
    parseTuningDirectives(F);
    if (In.accept(";")) {
      Scopes.pop_back();
      return;
    }
    In.expect("{");
    Current = &F;
    while (Scopes.size() > 1)
      parseStatement();
    Current = nullptr;
    define(Declared, std::move(F), Link);
  }

  /// Labels may be used before their definition, so they resolve last.
  void closeScope() {
    Scope Closed = std::move(Scopes.back());
    Scopes.pop_back();
    for (Scope::LabelUse Use : Closed.LabelUses) {
      auto Found = Closed.Labels.find(Use.Name);
      if (Found != Closed.Labels.end())
        Current->Labels[Use.Index] = Found->second;
      else if (Scopes.size() > 1)
        Scopes.back().LabelUses.push_back(Use);
      else
        In.fail("unknown symbol '" + std::string(Use.Name) + "'");
    }
  }

  void parseRegisters() {
    Operand First = makeOperand(Operand::Register);
    First.RegisterBytes = takeType().Bytes;
    do {
      std::string_view Name = In.takeWord();
      First.Value = Whole.RegisterCount;
      uint32_t Count = 1;
      if (In.accept("<")) {
        Count = In.takeInteger();
        In.expect(">");
        Scopes.back().Ranges[Name] = {First, Count};
      } else {
        Scopes.back().Names[Name] = First;
      }
      Whole.RegisterCount += Count;
    } while (In.accept(","));
    In.expect(";");
  }

  void parseStatement() {
    if (In.accept("{")) {
      if (Scopes.size() > MaxNesting)
        In.fail("blocks are nested too deeply");
      Scopes.emplace_back();
    } else if (In.accept("}")) {
      closeScope();
    } else if (!In.peek().starts_with('.')) {
      parseLabelOrInstruction();
    } else if (In.accept(".reg")) {
      parseRegisters();
    } else if (!skipAnnotation()) {
      parseLocalVariable(false);
      In.expect(";");
    }
  }

  void parseLabelOrInstruction() {
    Instruction Inst;
    Inst.Line = In.getLine();
    if (In.accept("@"))
      Inst.Guard = parseValue();
    Inst.Opcode = In.takeWord();
    if (In.accept(":")) {
      if (In.accept(".branchtargets"))
        Scopes.back().Names[Inst.Opcode] = parseList(";");
      else if (!Scopes.back()
                    .Labels.emplace(Inst.Opcode, Current->Body.size())
                    .second)
        In.fail("'" + std::string(Inst.Opcode) + "' is defined twice");
      return;
    }
    if (In.peek() != ";") {
      Inst.Operands.reserve(3);
      do
        Inst.Operands.push_back(parseOperand());
      while (In.accept(","));
    }
    In.expect(";");
    Current->Body.push_back(std::move(Inst));
  }

  Operand parseList(std::string_view Close) {
    Operand List = makeOperand(Operand::List);
    if (In.accept(Close))
      return List;
    do
      List.Items.push_back(parseValue());
    while (In.accept(","));
    In.expect(Close);
    return List;
  }

  Operand parseOperand() {
    if (In.accept("{"))
      return parseList("}");
    if (In.accept("("))
      return parseList(")");
    bool Bracketed = In.accept("[");
    Operand Value = parseValue();
    if (Bracketed)
      In.expect("]");
    if (!In.accept("|"))
      return Value;
    Operand Pair = makeOperand(Operand::Pair);
    Pair.Items = {Value, parseValue()};
    return Pair;
  }

  Operand parseValue() {
    if (In.isAtNumber())
      return In.takeNumber();
    bool Negated = In.accept("!");
    std::string_view Name = In.takeWord();
    bool Generic = Name == "generic" && In.accept("(");
    Operand Value = lookUp(Generic ? In.takeWord() : Name);
    if (Generic)
      In.expect(")");
    Value.Negated = Negated;
    if (In.accept("+") || In.peek() == "-")
      Value.Offset = static_cast<int64_t>(In.takeInteger());
    if (Value.Var)
      Value.Var->Used = true;
    if (Value.Func)
      Value.Func->Used = true;
    return Value;
  }

  Operand lookUp(std::string_view Name) {
    size_t StemLength = Name.find_last_not_of("0123456789") + 1;
    uint64_t Index = UINT64_MAX;
    std::from_chars(Name.begin() + StemLength, Name.end(), Index);
    for (auto S = Scopes.rbegin(); S != Scopes.rend(); ++S) {
      auto Range = S->Ranges.find(Name.substr(0, StemLength));
      if (Range != S->Ranges.end() && Index < Range->second.Count) {
        Operand Register = Range->second.First;
        Register.Value += Index;
        return Register;
      }
      if (auto Found = S->Names.find(Name); Found != S->Names.end())
        return Found->second;
    }
    if (!Current)
      In.fail("unknown symbol '" + std::string(Name) + "'");
    Scopes.back().LabelUses.push_back({Name, Current->Labels.size()});
    Current->Labels.push_back(0);
    return makeOperand(Operand::Label, Current->Labels.size() - 1);
  }

  Program &Whole;
  Lexer In;
  std::vector<Scope> Scopes;
  Function *Current = nullptr;
  unsigned Target = 0;
};

} // namespace

void Program::add(std::string Text, PtxLimits Limits) {
  Parser(*this, Sources.emplace_back(std::move(Text))).parseFile(Limits);
}

} // namespace sim
