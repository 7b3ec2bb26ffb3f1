// Parsed PTX, with every name resolved.
#ifndef POLYLIFT_SIM_PTX_PROGRAM_H
#define POLYLIFT_SIM_PTX_PROGRAM_H

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sim {

enum class Space : uint8_t { Generic, Global, Const, Shared, Local, Param };

struct Type {
  enum Family : uint8_t { Bits, Unsigned, Signed, Float, Predicate };
  Family Kind = Bits;
  uint8_t Bytes = 0;
};

/// Both take a modifier without its dot.
std::optional<Type> parseType(std::string_view Name);
std::optional<Space> parseSpace(std::string_view Name);

/// The first registers of every thread. Triples are x, y and z.
enum SpecialRegister : uint8_t {
  ThreadId = 0,
  BlockSize = 3,
  BlockId = 6,
  GridSize = 9,
  LaneId = 12,
  WarpId,
  DynamicSharedSize,
  SpecialRegisterCount
};

struct Variable;
struct Function;

struct Operand {
  enum Form : uint8_t {
    Sink,
    Register, // Value numbers it within the program.
    Integer,
    Single, // Value holds the bits.
    Double,
    Symbol,
    Callee,
    Label, // Value indexes Function::Labels.
    List,  // {a, b} or (a, b)
    Pair,  // a|b
  };
  Form Kind = Sink;
  bool Negated = false;
  uint8_t RegisterBytes = 0;
  uint64_t Value = 0;
  int64_t Offset = 0;
  Variable *Var = nullptr;
  Function *Func = nullptr;
  std::vector<Operand> Items;

  /// The bits of a literal when an instruction of type `As` reads it.
  uint64_t getLiteralBits(Type As) const;
};

struct Instruction {
  std::string_view Opcode; // With its modifiers.
  unsigned Line = 0;
  Operand Guard; // A sink if there is none.
  std::vector<Operand> Operands;
};

struct Variable {
  std::string_view Name;
  Space Where = Space::Global; // A device function's parameters are Local.
  Type Element;
  bool Defined = false;
  bool Used = false;
  uint64_t Alignment = 1;
  uint64_t Size = 0;
  std::vector<Operand> Initialiser;
  uint64_t Address = 0; // Of a global or constant, once its module is loaded.
};

struct Function {
  std::string_view Name;
  bool IsKernel = false;
  bool Defined = false;
  bool Used = false;
  unsigned Target = 0;          // 75 for sm_75.
  unsigned MaxThreads = 1024;   // .maxntid
  unsigned RequiredThreads = 0; // .reqntid
  std::vector<Variable *> Results;
  std::vector<Variable *> Parameters;
  std::vector<Instruction> Body;
  std::vector<uint32_t> Labels; // Positions in Body.
};

/// The newest PTX that a driver and its device accept.
struct PtxLimits {
  unsigned Version; // 88 for 8.8.
  unsigned Target;
};

struct Program {
  /// Parses one more file. Throws an Error that names the line.
  void add(std::string Text, PtxLimits Limits);

  /// Throws unless the files added so far make a whole module.
  void checkComplete() const;

  std::deque<std::string> Sources; // Names point into these.
  std::deque<Variable> Variables;
  std::deque<Function> Functions;
  std::unordered_map<std::string_view, Operand> Exported;
  uint64_t RegisterCount = SpecialRegisterCount;
};

} // namespace sim

#endif
