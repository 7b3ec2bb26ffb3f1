#ifndef POLYLIFT_SUPPORT_CONSTANTRECORD_H
#define POLYLIFT_SUPPORT_CONSTANTRECORD_H

#include "llvm/IR/Constants.h"
#include <map>

namespace polylift {

/// Builds an IR constant with the layout of `Record`, a struct of abi.h. The
/// order and width of the fields come from its C declaration.
template <typename Record> class ConstantRecord {
  static_assert(std::has_unique_object_representations_v<Record>,
                "the struct must have no padding");

public:
  explicit ConstantRecord(llvm::LLVMContext &Context) : Context(Context) {}

  template <std::integral Integer>
  ConstantRecord &set(Integer Record::*Field, uint64_t Value) {
    return setField(
        Field,
        llvm::ConstantInt::get(
            llvm::Type::getIntNTy(Context, sizeof(Integer) * CHAR_BIT), Value));
  }

  /// A null `Target` gives a null pointer.
  template <typename Pointee>
  ConstantRecord &set(Pointee *Record::*Field, llvm::Constant *Target) {
    return setField(Field, Target ? Target
                                  : llvm::ConstantPointerNull::get(
                                        llvm::PointerType::getUnqual(Context)));
  }

  llvm::Constant *build() const {
    assert(InitializedBytes == sizeof(Record) && "set each field exactly once");
    return llvm::ConstantStruct::getAnon(
        llvm::to_vector(llvm::make_second_range(Fields)));
  }

private:
  template <typename FieldType>
  ConstantRecord &setField(FieldType Record::*Field, llvm::Constant *Value) {

    Fields[&(Instance.*Field)] = Value;
    InitializedBytes += sizeof(FieldType);
    return *this;
  }

  static constexpr Record Instance{};
  llvm::LLVMContext &Context;
  /// Keyed by the field's address in `Instance`, so in declaration order.
  std::map<const void *, llvm::Constant *> Fields;
  size_t InitializedBytes = 0;
};

} // namespace polylift

#endif
