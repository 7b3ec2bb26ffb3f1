#include "CodeGen/Host/Descriptor.h"
#include "Model/PackedRows.h"
#include "Support/ConstantRecord.h"
#include "Support/Options.h"
#include "Target/DeviceSource.h"

using namespace llvm;

namespace polylift {

Numbering::Numbering(Model &M) {
  for (const Footprint &F : M.Footprints)
    Arrays.insert(F.Target);
  for (const Array &A : M.Arrays)
    if (!A.LiveOutPhis.empty())
      ScalarSlots.insert(&A);
  ResultCount = ScalarSlots.size();
  for (const Array &A : M.Arrays)
    if (A.Kind == Array::StorageKind::Scalar && !M.getAccessesTo(A).empty())
      ScalarSlots.insert(&A);
}

polylift_type getRuntimeType(const Type *Ty) {
  return Ty->getScalarType()->isDoubleTy()  ? POLYLIFT_DOUBLE
         : Ty->getScalarType()->isFloatTy() ? POLYLIFT_FLOAT
                                            : POLYLIFT_BITS;
}

static GlobalVariable *createPrivateGlobal(Module &Program, Constant *Initial,
                                           const Twine &Name) {
  auto *Global = new GlobalVariable(Program, Initial->getType(), true,
                                    GlobalValue::PrivateLinkage, Initial,
                                    "polylift." + Name);
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Global;
}

Constant *createStringConstant(Module &Program, StringRef Text) {
  return createPrivateGlobal(
      Program, ConstantDataArray::getString(Program.getContext(), Text),
      "text");
}

namespace {

/// Builds the tables that a polylift_region points to.
class TableBuilder {
public:
  TableBuilder(const Model &M, const Numbering &Numbers)
      : M(M), Numbers(Numbers), Program(*M.Nest.getHeader()->getModule()) {}

  Constant *buildArrayTable();
  Constant *buildAccessTable();
  Constant *getDeviceSource();
  Constant *buildTable(ArrayRef<Constant *> Rows);
  Constant *buildImageTable(const DeviceCode &Device);
  Constant *buildMathTable(const DeviceCode &Device);

private:
  bool forbidsSelfOverlap(const Array &A) const;

  const Model &M;
  const Numbering &Numbers;
  Module &Program;
};

Constant *TableBuilder::buildTable(ArrayRef<Constant *> Rows) {
  if (Rows.empty())
    return nullptr;
  return createPrivateGlobal(
      Program,
      ConstantArray::get(ArrayType::get(Rows[0]->getType(), Rows.size()), Rows),
      "table");
}

/// Only written arrays need distinct subscripts to address distinct bytes. A
/// row table needs it too if its rows are written, since their subscripts start
/// with the table's.
bool TableBuilder::forbidsSelfOverlap(const Array &A) const {
  return A.IsWritten || any_of(M.Arrays, [&](const Array &Rows) {
           return Rows.RowTable == &A && forbidsSelfOverlap(Rows);
         });
}

Constant *TableBuilder::buildArrayTable() {
  SmallVector<Constant *, 8> Rows;
  auto Add = [&](StringRef Name, uint64_t MustAliasMask, size_t Rank,
                 bool ForbidsSelfOverlap) {
    Rows.push_back(
        ConstantRecord<polylift_array>(Program.getContext())
            .set(&polylift_array::name, createStringConstant(Program, Name))
            .set(&polylift_array::must_alias_mask, MustAliasMask)
            .set(&polylift_array::rank, Rank)
            .set(&polylift_array::forbids_self_overlap, ForbidsSelfOverlap)
            .build());
  };
  for (const Array *A : Numbers.Arrays) {
    uint64_t MustAliasMask = 0;
    for (const Array *Other : A->AllowedAliases)
      if (unsigned Index = Numbers.getIndex(Other); Index < 64)
        MustAliasMask |= uint64_t{1} << Index;
    Add(A->Name, MustAliasMask, A->Strides.size(),
        forbidsSelfOverlap(*A) && !isPacked(*A));
  }
  Add("a value that the loop reads", 0, 1, false);
  return buildTable(Rows);
}

Constant *TableBuilder::buildAccessTable() {
  SmallVector<Constant *, 8> Rows;
  auto Add = [&](unsigned ArrayIndex, unsigned Kind, unsigned Flags, Type *Ty) {
    Rows.push_back(ConstantRecord<polylift_access>(Program.getContext())
                       .set(&polylift_access::array, ArrayIndex)
                       .set(&polylift_access::kind, Kind)
                       .set(&polylift_access::flags, Flags)
                       .set(&polylift_access::type, getRuntimeType(Ty))
                       .set(&polylift_access::width,
                            Program.getDataLayout().getTypeStoreSize(Ty))
                       .build());
  };
  for (const Footprint &F : M.Footprints)
    Add(Numbers.getIndex(F.Target), F.Kind, F.Flags, F.Type);
  for (LoadInst *Load : make_first_range(M.Preloads))
    Add(Numbers.Arrays.size(), POLYLIFT_PRELOADED, 0, Load->getType());
  return buildTable(Rows);
}

Constant *TableBuilder::buildImageTable(const DeviceCode &Device) {
  SmallVector<Constant *, 2> Rows;
  for (const DeviceImage &Image : Device.Images)
    Rows.push_back(
        ConstantRecord<polylift_image>(Program.getContext())
            .set(&polylift_image::data,
                 createStringConstant(Program, Image.Data))
            .set(&polylift_image::size, Image.Data.size())
            .set(&polylift_image::format, Image.Target->getProperties().Format)
            .set(&polylift_image::architecture,
                 Image.Target->getProperties().Version)
            .build());
  return buildTable(Rows);
}

Constant *TableBuilder::buildMathTable(const DeviceCode &Device) {
  using Import = polylift_math_import;
  SmallVector<Constant *, 4> Rows;
  for (const MathFunction *Math : Device.MathImports)
    Rows.push_back(
        ConstantRecord<Import>(Program.getContext())
            .set(&Import::name, createStringConstant(Program, Math->Name))
            .set(&Import::host_function,
                 cast<Constant>(Math->declareHostFunction(Program).getCallee()))
            .build());
  // In a read-only section of a position-dependent program, each address would
  // be that of a PLT entry, which is not bound until its first call.
  auto *Table = cast_or_null<GlobalVariable>(buildTable(Rows));
  if (Table)
    Table->setConstant(false);
  return Table;
}

Constant *TableBuilder::getDeviceSource() {
  constexpr StringLiteral Name = "polylift.device_source";
  if (Constant *Shared = Program.getNamedGlobal(Name))
    return Shared;
  Constant *Text = createStringConstant(Program, getDeviceSourceText());
  Text->setName(Name);
  return Text;
}

} // namespace

/// Returns true if the innermost loop has unit-stride writes, and unit-stride
/// or invariant reads.
static bool isVectorizableOnCpu(const Statement &S) {
  auto GetInnerStride = [&](const Access &A) -> std::optional<int64_t> {
    std::optional<int64_t> Step = 0;
    for (const isl::pw_aff &Subscript : A.Subscripts)
      Step = Step == 0 ? getCoefficient(Subscript, S.getDepth() - 1)
                       : std::nullopt;
    return Step;
  };
  return !S.IsOpaque && all_of(S.Accesses, [&](const Access &A) {
    std::optional<int64_t> Step = GetInnerStride(A);
    return A.AddressingMode == Access::Addressing::Element &&
           (Step == 1 || (Step == 0 && !A.IsWrite));
  });
}

/// Considers only the most deeply nested statements.
static bool isVectorizableOnCpu(const Model &M) {
  auto GetDepth = [](const Statement &S) {
    return S.Loops.back() ? S.getDepth() : 0;
  };
  unsigned Deepest = 1;
  for (const Statement &S : M.Statements)
    Deepest = std::max(Deepest, GetDepth(S));
  return all_of(M.Statements, [&](const Statement &S) {
    return GetDepth(S) < Deepest || isVectorizableOnCpu(S);
  });
}

GlobalVariable *createRegionDescriptor(const Model &M, const Numbering &Numbers,
                                       const DeviceCode &Device,
                                       const InspectorFunction &Inspector,
                                       const NestSource &Source) {
  Module &Program = *M.Nest.getHeader()->getModule();
  IRBuilder<> B(Program.getContext());
  TableBuilder Tables(M, Numbers);
  SmallVector<Constant *, 8> Names, ResultTypes;
  for (const std::string &Name : Device.KernelNames)
    Names.push_back(createStringConstant(Program, Name));
  for (const Array *Scalar :
       Numbers.ScalarSlots.getArrayRef().take_front(Numbers.ResultCount))
    ResultTypes.push_back(B.getInt32(getRuntimeType(Scalar->Type)));

  bool CallsSource = any_of(*M.BodyModule, isDeviceFunction);

  using R = polylift_region;
  Constant *Fields =
      ConstantRecord<R>(Program.getContext())
          .set(&R::state, nullptr)
          .set(&R::file, createStringConstant(Program, Source.File))
          .set(&R::function, createStringConstant(Program, Source.Function))
          .set(&R::line, Source.Line)
          .set(&R::flags,
               M.Flags | (isVectorizableOnCpu(M) ? POLYLIFT_CPU_VECTORIZES : 0))
          .set(&R::images, Tables.buildImageTable(Device))
          .set(&R::image_count, Device.Images.size())
          .set(&R::math_imports, Tables.buildMathTable(Device))
          .set(&R::math_import_count, Device.MathImports.size())
          .set(&R::kernel_names, Tables.buildTable(Names))
          .set(&R::kernel_count, Names.size())
          .set(&R::arrays, Tables.buildArrayTable())
          .set(&R::array_count, Numbers.Arrays.size() + 1)
          .set(&R::accesses, Tables.buildAccessTable())
          .set(&R::access_count, M.Footprints.size() + M.Preloads.size())
          .set(&R::scalar_slot_count, Numbers.ScalarSlots.size())
          .set(&R::result_types, Tables.buildTable(ResultTypes))
          .set(&R::result_count, Numbers.ResultCount)
          .set(&R::inspect, Inspector.Code)
          .set(&R::inspector_argument_count, Inspector.Arguments.size())
          .set(&R::device_source_name,
               CallsSource
                   ? createStringConstant(Program, options::DeviceSource)
                   : nullptr)
          .set(&R::device_source,
               CallsSource ? Tables.getDeviceSource() : nullptr)
          .build();
  GlobalVariable *Region = createPrivateGlobal(Program, Fields, "region");
  Region->setConstant(false);
  Region->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  return Region;
}

} // namespace polylift
