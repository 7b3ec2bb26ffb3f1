#include "ptx/Program.h"
#include "Error.h"

#include <bit>

namespace sim {

std::optional<Type> parseType(std::string_view Name) {
  if (Name == "pred")
    return Type{Type::Predicate, 1};
  size_t Family = Name.empty() ? std::string_view::npos
                               : std::string_view("busf").find(Name[0]);
  if (Family == std::string_view::npos)
    return std::nullopt;
  uint8_t Bytes = 1;
  for (std::string_view Width : {"8", "16", "32", "64"}) {
    if (Name.substr(1) == Width)
      return Type{static_cast<Type::Family>(Family), Bytes};
    Bytes *= 2;
  }
  return std::nullopt;
}

std::optional<Space> parseSpace(std::string_view Name) {
  if (Name == "global")
    return Space::Global;
  if (Name == "const")
    return Space::Const;
  if (Name == "shared" || Name == "shared::cta")
    return Space::Shared;
  if (Name == "local")
    return Space::Local;
  if (Name == "param" || Name == "param::entry" || Name == "param::func")
    return Space::Param;
  return std::nullopt;
}

uint64_t Operand::getLiteralBits(Type As) const {
  if (As.Kind == Type::Float && As.Bytes == 4 && Kind == Double)
    return std::bit_cast<uint32_t>(
        static_cast<float>(std::bit_cast<double>(Value)));
  if (As.Kind == Type::Float && As.Bytes == 8 && Kind == Single)
    return std::bit_cast<uint64_t>(static_cast<double>(
        std::bit_cast<float>(static_cast<uint32_t>(Value))));
  return Value;
}

void Program::checkComplete() const {
  auto Unresolved = [](std::string_view Name) {
    return Error(CUDA_ERROR_INVALID_PTX,
                 "unresolved symbol '" + std::string(Name) + "'");
  };
  for (const Function &F : Functions)
    if (F.Used && !F.Defined)
      throw Unresolved(F.Name);
  uint64_t ConstantBytes = 0;
  for (const Variable &V : Variables) {
    // An external shared array is the launch's dynamic shared memory.
    if (V.Used && !V.Defined && V.Where != Space::Shared)
      throw Unresolved(V.Name);
    if (V.Where == Space::Const)
      ConstantBytes += V.Size;
  }
  require(ConstantBytes <= 64 << 10, "more than 64 KiB of constant memory",
          CUDA_ERROR_INVALID_PTX);
}

} // namespace sim
