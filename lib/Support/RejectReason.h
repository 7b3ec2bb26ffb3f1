#ifndef POLYLIFT_SUPPORT_REJECTREASON_H
#define POLYLIFT_SUPPORT_REJECTREASON_H

#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"

namespace polylift {

enum class RejectTag {
#define REJECT_REASON(Tag) Tag,
#include "Support/RejectReasons.def"
};

/// Why a loop stays on the CPU: a stable tag, and a message in the user's
/// terms.
class RejectReason : public llvm::ErrorInfo<RejectReason> {
public:
  RejectReason(RejectTag Tag, const llvm::Twine &Message)
      : Tag(Tag), Message(Message.str()) {}

  /// Consumes `Failure`. An error of any other class is an InternalError.
  static RejectReason fromError(llvm::Error Failure);

  RejectTag getTag() const { return Tag; }
  llvm::StringRef getTagName() const;
  void log(llvm::raw_ostream &OS) const override { OS << Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID;

private:
  RejectTag Tag;
  std::string Message;
};

/// Returns a RejectReason whose message starts with `Location`, if it is known.
llvm::Error reject(RejectTag Tag, const llvm::DebugLoc &Location,
                   const llvm::Twine &Message);

} // namespace polylift

#endif
