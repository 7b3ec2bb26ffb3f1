#include "Target/DeviceSource.h"
#include "Support/Options.h"
#include "Support/RejectReason.h"
#include "Support/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace polylift {
namespace {

struct SourceFile {
  SourceFile();

  std::string Text, ErrorMessage;
  /// The functions that the file declares `extern "C" __device__`.
  StringSet<> Exports;
};

/// Removes and returns the next token of `Text`, skipping comments.
StringRef consumeToken(StringRef &Text) {
  for (Text = Text.ltrim(); Text.starts_with("//") || Text.starts_with("/*");
       Text = Text.ltrim())
    Text = Text.drop_front(2).split(Text[1] == '/' ? "\n" : "*/").second;
  size_t Length = Text.find_if_not(
      [](char C) { return isAlnum(C) || C == '_' || !isASCII(C); });
  if (Text.starts_with("\"") || Text.starts_with("'"))
    for (Length = 1; Length < Text.size() && Text[Length] != '\n';) {
      char Next = Text[Length];
      Length += Next == '\\' ? 2 : 1;
      if (Next == Text[0])
        break;
    }
  StringRef Token = Text.take_front(std::max<size_t>(Length, 1));
  Text = Text.drop_front(Token.size());
  return Token;
}

/// Tolerates syntax errors in `Text`, so that NVRTC reports them.
StringSet<> findExports(StringRef Text) {
  StringSet<> Exports;
  // For each open brace, true if it starts an `extern "C"` block.
  SmallVector<bool, 8> Braces;
  bool HasCLinkage = false, OnDevice = false;
  for (StringRef Previous; !Text.empty();) {
    StringRef Token = consumeToken(Text);
    HasCLinkage |= Previous == "extern" && Token == "\"C\"";
    OnDevice |= Token == "__device__";
    if (Token == "(" && OnDevice && (HasCLinkage || is_contained(Braces, true)))
      Exports.insert(Previous);
    if (Token == "{")
      Braces.push_back(Previous == "\"C\"");
    if (Token == "}" && !Braces.empty())
      Braces.pop_back();
    if (Token == "{" || Token == "}" || Token == ";")
      HasCLinkage = OnDevice = false;
    Previous = Token;
  }
  return Exports;
}

SourceFile::SourceFile() {
  if (options::DeviceSource.empty())
    return;
  auto File = MemoryBuffer::getFile(options::DeviceSource);
  if (!File) {
    ErrorMessage = File.getError().message();
    return;
  }
  StringRef Bytes = (*File)->getBuffer();
  Bytes.consume_front("\xEF\xBB\xBF");
  if (Bytes.contains('\0'))
    ErrorMessage = "it is not UTF-8 text";
  Text = Bytes;
  Exports = findExports(Bytes);
}

const SourceFile &getSourceFile() {
  static const SourceFile File;
  return File;
}

bool hasArithmeticSignature(const Function &Callee) {
  return !Callee.isVarArg() &&
         all_of(Callee.getFunctionType()->subtypes(), [](const Type *Ty) {
           return Ty->isIntegerTy() || Ty->isFloatingPointTy();
         });
}

} // namespace

Error checkDeviceSource() {
  if (getSourceFile().ErrorMessage.empty())
    return Error::success();
  return createStringError("cannot read " + options::DeviceSource + ": " +
                           getSourceFile().ErrorMessage);
}

StringRef getDeviceSourceText() { return getSourceFile().Text; }

bool isDeviceFunction(const Function &Callee) {
  return getSourceFile().Exports.contains(Callee.getName()) &&
         !Callee.hasLocalLinkage() && Callee.doesNotAccessMemory() &&
         hasArithmeticSignature(Callee);
}

Error diagnoseMissingDeviceFunction(const CallBase &Call) {
  const Function &Callee = *Call.getCalledFunction();
  std::string Name = getSourceName(Callee.getName());
  auto Reject = [&](RejectTag Tag, const Twine &Reason) {
    return reject(Tag, Call.getDebugLoc(),
                  "the loop calls `" + Name + "`, " + Reason);
  };
  if (getSourceFile().Exports.contains(Name))
    return Reject(RejectTag::DeviceFunctionSignature,
                  "whose definition in " + options::DeviceSource +
                      " can replace only an `extern \"C\"` function with "
                      "arithmetic parameter and return types that is declared "
                      "`__attribute__((const))`");
  if (Callee.isDeclaration() && !Callee.isIntrinsic() &&
      Callee.doesNotAccessMemory() && hasArithmeticSignature(Callee))
    return Reject(RejectTag::UndefinedCallee,
                  "which is not defined in this file; define it here, or as "
                  "`extern \"C\" __device__` in " +
                      (options::DeviceSource.empty()
                           ? "-mllvm -polylift-device-source=FILE.cu"
                           : options::DeviceSource.getValue()));
  return Error::success();
}

} // namespace polylift
