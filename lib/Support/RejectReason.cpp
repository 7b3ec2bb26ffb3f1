#include "Support/RejectReason.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace polylift {

char RejectReason::ID;

RejectReason RejectReason::fromError(Error Failure) {
  RejectReason Result(RejectTag::InternalError, "");
  handleAllErrors(
      std::move(Failure), [&](const RejectReason &Reason) { Result = Reason; },
      [&](const ErrorInfoBase &Other) { Result.Message = Other.message(); });
  return Result;
}

StringRef RejectReason::getTagName() const {
  static constexpr StringLiteral Names[] = {
#define REJECT_REASON(Tag) #Tag,
#include "Support/RejectReasons.def"
  };
  return Names[std::to_underlying(Tag)];
}

Error reject(RejectTag Tag, const DebugLoc &Location, const Twine &Message) {
  if (!Location || Location.getLine() == 0)
    return make_error<RejectReason>(Tag, Message);
  return make_error<RejectReason>(
      Tag, sys::path::filename(Location->getFilename()) + ":" +
               Twine(Location.getLine()) + ": " + Message);
}

} // namespace polylift
