#include "Support/Emitter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "isl/ast.h"
#include "isl/ast_build.h"

using namespace llvm;

namespace polylift {

std::pair<Int, int64_t> Int::splitConstantOffset() const {
  if (auto *Known = dyn_cast<ConstantInt>(V);
      Known && Known->getValue().isSignedIntN(32))
    return {getConstantOfSameType(0), Known->getSExtValue()};
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return {*this, 0};
  auto Operand = [&](unsigned N) { return Int(*B, I->getOperand(N)); };
  if (isa<SExtInst>(V)) {
    auto [Variable, Offset] = Operand(0).splitConstantOffset();
    return {Variable.castToWidth(V->getType()->getIntegerBitWidth()), Offset};
  }
  auto *Factor =
      isa<MulOperator>(V) ? dyn_cast<ConstantInt>(I->getOperand(1)) : nullptr;
  if (!(Factor || isa<AddOperator, SubOperator>(V)) || !I->hasNoSignedWrap())
    return {*this, 0};
  auto [Left, LeftOffset] = Operand(0).splitConstantOffset();
  if (Factor)
    return {Left * Operand(1), LeftOffset * Factor->getSExtValue()};
  auto [Right, RightOffset] = Operand(1).splitConstantOffset();
  bool Adds = isa<AddOperator>(V);
  return {Adds ? Left + Right : Left - Right,
          Adds ? LeftOffset + RightOffset : LeftOffset - RightOffset};
}

BasicBlock *Emitter::addBlock() {
  return BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent(),
                            GetInsertBlock()->getNextNode());
}

AllocaInst *Emitter::createVariable(Type *Ty) {
  BasicBlock &Entry = GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
}

Value *Emitter::toBits(Value *V) {
  Type *Bits =
      getIntNTy(getModule().getDataLayout().getTypeSizeInBits(V->getType()));
  return CreateZExt(CreateBitOrPointerCast(V, Bits), getInt64Ty());
}

Value *Emitter::fromBits(Value *Bits, Type *Ty) {
  return CreateBitOrPointerCast(
      CreateTrunc(Bits,
                  getIntNTy(getModule().getDataLayout().getTypeSizeInBits(Ty))),
      Ty);
}

static isl::ast_build createAstBuild(const isl::space &Space) {
  return isl::ast_build::from_context(isl::set::universe(Space.params()));
}

static isl::id getCounterId(unsigned Dim) {
  return makeId("point." + Twine(Dim));
}

Int Emitter::evaluate(const isl::pw_aff &Function) {
  auto [Entry, New] = FunctionCache.try_emplace(Function.get());
  if (New && !Function.is_null()) {
    // The dimensions of a point become parameters too.
    isl::pw_aff Bound = Function;
    for (unsigned Dim = 0; Dim < toUnsigned(Function.dim(isl::dim::in));
         ++Dim) {
      Bound = isl::manage(isl_pw_aff_move_dims(Bound.release(), isl_dim_param,
                                               0, isl_dim_in, 0, 1));
      Bound = isl::manage(isl_pw_aff_set_dim_id(
          Bound.release(), isl_dim_param, 0, getCounterId(Dim).release()));
    }
    Bound = isl::manage(isl_pw_aff_project_domain_on_params(Bound.release()));
    Entry->second.first = Function;
    if (toUnsigned(Bound.n_piece()) > 0)
      Entry->second.second = createAstBuild(Bound.space()).expr_from(Bound);
  }
  return emit(Entry->second.second);
}

Values Emitter::evaluate(ArrayRef<isl::pw_aff> OfParameters) {
  return evaluateAt(OfParameters, {});
}

Values Emitter::evaluateAt(ArrayRef<isl::pw_aff> FunctionCache,
                           ArrayRef<Value *> Point) {
  for (auto [Dim, Coordinate] : enumerate(Point))
    ParameterValues[("point." + Twine(Dim)).str()] = Coordinate;
  Values Results;
  for (const isl::pw_aff &Function : FunctionCache)
    Results.push_back(evaluate(Function));
  return Results;
}

static Int toCondition(Emitter &E, Int Number) {
  Value *V = Number;
  return E.wrap(V->getType()->isIntegerTy(1) ? V : E.CreateIsNotNull(V));
}

Int Emitter::emitSetCondition(const isl::set &Parameters) {
  auto [Entry, New] = ConditionCache.try_emplace(Parameters.get());
  if (New && !Parameters.is_null())
    Entry->second = {Parameters,
                     createAstBuild(Parameters.space()).expr_from(Parameters)};
  return toCondition(*this, emit(Entry->second.second));
}

Int Emitter::emit(const isl::ast_expr &Expression) {
  switch (isl_ast_expr_get_type(Expression.get())) {
  case isl_ast_expr_int:
    return getLiteral(Expression.get_val().num_si());
  case isl_ast_expr_id:
    return getParameter(Expression.get_id().name());
  case isl_ast_expr_op: {
    Int Result = emitOperation(Expression);
    if (auto *I = dyn_cast<Instruction>(static_cast<Value *>(Result));
        I && MayOverflow)
      I->dropPoisonGeneratingFlags();
    return Result;
  }
  default: // isl has failed, and the code will be discarded.
    return getLiteral(0);
  }
}

Int Emitter::emitOperation(const isl::ast_expr &Expression) {
  SmallVector<Int, 3> Operands;
  for (int N = 0; N < isl_ast_expr_op_get_n_arg(Expression.get()); ++N)
    Operands.push_back(emit(Expression.op_arg(N)));
  switch (isl_ast_expr_op_type Kind =
              isl_ast_expr_op_get_type(Expression.get())) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then:
    return toCondition(*this, Operands[0]) & toCondition(*this, Operands[1]);
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else:
    return toCondition(*this, Operands[0]) | toCondition(*this, Operands[1]);
  case isl_ast_expr_op_max:
  case isl_ast_expr_op_min:
    for (Int Next : drop_begin(Operands))
      Operands[0] = Kind == isl_ast_expr_op_max ? Operands[0].max(Next)
                                                : Operands[0].min(Next);
    return Operands[0];
  case isl_ast_expr_op_minus:
    return getLiteral(0) - Operands[0];
  case isl_ast_expr_op_add:
    return Operands[0] + Operands[1];
  case isl_ast_expr_op_sub:
    return Operands[0] - Operands[1];
  case isl_ast_expr_op_mul:
    return Operands[0] * Operands[1];
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q:
  case isl_ast_expr_op_fdiv_q: {
    auto *Divisor = dyn_cast<ConstantInt>(static_cast<Value *>(Operands[1]));
    if (Divisor && Divisor->getValue().isPowerOf2())
      return Operands[0] >> Divisor->getValue().logBase2();
    return wrap(CreateSDiv(
        (Operands[0] < 0).select(Operands[0] - Operands[1] + 1, Operands[0]),
        Operands[1]));
  }
  case isl_ast_expr_op_pdiv_r:
    return Operands[0] % Operands[1];
  case isl_ast_expr_op_zdiv_r:
    return wrap(CreateSRem(Operands[0], Operands[1]));
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select:
    return toCondition(*this, Operands[0]).select(Operands[1], Operands[2]);
  case isl_ast_expr_op_eq:
    return Operands[0].equals(Operands[1]);
  case isl_ast_expr_op_le:
    return Operands[0] <= Operands[1];
  case isl_ast_expr_op_lt:
    return Operands[0] < Operands[1];
  case isl_ast_expr_op_ge:
    return Operands[0] >= Operands[1];
  case isl_ast_expr_op_gt:
    return Operands[0] > Operands[1];
  default:
    llvm_unreachable("not an arithmetic expression");
  }
}

void Emitter::emitIf(Value *Condition, function_ref<void()> Then,
                     function_ref<void()> Else) {
  if (auto *Known = dyn_cast<ConstantInt>(Condition)) {
    if (function_ref<void()> Taken = Known->isOne() ? Then : Else)
      Taken();
    return;
  }
  BasicBlock *Join = addBlock();
  BasicBlock *Otherwise = Else ? addBlock() : Join;
  BasicBlock *Taken = addBlock();
  CreateCondBr(Condition, Taken, Otherwise);
  for (auto [Block, Fill] : {std::pair(Taken, Then), {Otherwise, Else}})
    if (Fill) {
      SetInsertPoint(Block);
      Fill();
      CreateBr(Join);
    }
  SetInsertPoint(Join);
}

/// `Body` returns the counter's next value. Returns the latch's branch.
BranchInst *Emitter::emitWhileLoop(Int First,
                                   function_ref<Int(Int)> EmitCondition,
                                   function_ref<Int(Int)> Body) {
  BasicBlock *Before = GetInsertBlock();
  BasicBlock *After = addBlock(), *Inside = addBlock(), *Header = addBlock();
  CreateBr(Header);
  SetInsertPoint(Header);
  PHINode *Counter = CreatePHI(static_cast<Value *>(First)->getType(), 2);
  Counter->addIncoming(First, Before);
  CreateCondBr(EmitCondition(wrap(Counter)), Inside, After);
  SetInsertPoint(Inside);
  Value *Next = Body(wrap(Counter));
  Counter->addIncoming(Next, GetInsertBlock());
  BranchInst *Latch = CreateBr(Header);
  SetInsertPoint(After);
  return Latch;
}

void Emitter::emitLoop(Int First, Int End, Int Stride,
                       function_ref<void(Int)> Body) {
  BranchInst *Latch = emitWhileLoop(
      First, [&](Int Counter) { return Counter < End; },
      [&](Int Counter) {
        Body(Counter);
        return Counter + Stride;
      });
  LLVMContext &Context = getContext();
  MDNode *Hints = MDNode::getDistinct(
      Context,
      {nullptr,
       MDNode::get(Context,
                   MDString::get(Context, "llvm.loop.unroll.disable"))});
  Hints->replaceOperandWith(0, Hints);
  Latch->setMetadata(LLVMContext::MD_loop, Hints);
}

void Emitter::emit(const isl::ast_node &Node, Visitor Visit) {
  switch (isl_ast_node_get_type(Node.get())) {
  case isl_ast_node_for: {
    auto For = Node.as<isl::ast_node_for>();
    emitWhileLoop(
        emit(For.init()),
        [&](Int Counter) {
          defineParameter(For.iterator().get_id(), Counter);
          return toCondition(*this, emit(For.cond()));
        },
        [&](Int Counter) {
          emit(For.body(), Visit);
          return Counter + emit(For.inc());
        });
    break;
  }
  case isl_ast_node_if: {
    auto If = Node.as<isl::ast_node_if>();
    emitIf(
        toCondition(*this, emit(If.cond())),
        [&] { emit(If.then_node(), Visit); },
        [&] {
          if (If.has_else_node().is_true())
            emit(If.else_node(), Visit);
        });
    break;
  }
  case isl_ast_node_block: {
    isl::ast_node_list Children = Node.as<isl::ast_node_block>().children();
    for (unsigned N = 0; N < toUnsigned(Children.size()); ++N)
      emit(Children.at(static_cast<int>(N)), Visit);
    break;
  }
  case isl_ast_node_user: {
    isl::ast_expr Call = Node.as<isl::ast_node_user>().expr();
    Values Point;
    for (int N = 1; N < isl_ast_expr_op_get_n_arg(Call.get()); ++N)
      Point.push_back(emit(Call.op_arg(N)));
    unsigned StatementIndex = 0;
    if (!StringRef(isl_id_get_name(Call.op_arg(0).get_id().get()))
             .getAsInteger(10, StatementIndex))
      Visit(StatementIndex, Point);
    break;
  }
  default:
    break;
  }
}

void Emitter::emitScan(ArrayRef<isl::map> Schedules, Visitor Visit) {
  if (any_of(Schedules,
             [](const isl::map &Schedule) { return Schedule.is_null(); }))
    return;
  isl::ctx Ctx = IslScope::getContext();
  isl::union_map All = isl::union_map::empty(Ctx);
  for (auto [Index, Schedule] : enumerate(Schedules))
    All = All.unite(Schedule.set_tuple_id(isl::dim::in, makeId(Twine(Index))));
  // Each statement once, and counters that no variable's name can shadow.
  unsigned Depth = toUnsigned(Schedules.front().range_tuple_dim());
  isl::id_list Names(Ctx, static_cast<int>(Depth));
  for (unsigned Dim = 0; Dim < Depth; ++Dim)
    Names = Names.add(makeId("scan." + Twine(Dim)));
  isl::ast_build Build = isl::manage(isl_ast_build_set_iterators(
      createAstBuild(All.space()).release(), Names.release()));
  isl::set Atomic = makeUniverse(1).set_tuple_id(makeId("atomic"));
  Build = isl::manage(isl_ast_build_set_options(
      Build.release(), isl::union_map(isl::map::from_domain_and_range(
                                          makeUniverse(Depth), Atomic))
                           .release()));
  emit(Build.node_from_schedule_map(All), Visit);
}

void Emitter::inlineCopy(
    const Function &Body, ArrayRef<Value *> Arguments,
    function_ref<void(Instruction &, const Instruction &)> Adjust) {
  ValueToValueMapTy ValueMap;
  for (auto [Parameter, Argument] : zip(Body.args(), Arguments))
    ValueMap[&Parameter] = Argument;
  BasicBlock *Entry = GetInsertBlock();
  BasicBlock *Exit = Body.size() > 1 ? addBlock() : nullptr;
  for (const BasicBlock &Block : Body) {
    BasicBlock *Clone =
        CloneBasicBlock(&Block, ValueMap, "", Entry->getParent());
    if (Block.isEntryBlock()) {
      Entry->splice(Entry->end(), Clone);
      Clone->eraseFromParent();
      Clone = Entry;
    } else {
      Clone->moveBefore(Exit);
    }
    ValueMap[&Block] = Clone;
  }

  SmallVector<std::pair<Instruction *, const Instruction *>, 32> Clones;
  for (const Instruction &I : instructions(Body)) {
    auto *Clone = cast<Instruction>(ValueMap[&I]);
    if (isa<ReturnInst>(I)) {
      if (Exit)
        BranchInst::Create(Exit, Clone->getIterator());
      Clone->eraseFromParent();
      continue;
    }
    // `Body` belongs to another module.
    if (const auto *Call = dyn_cast<CallInst>(&I)) {
      const Function *Callee = Call->getCalledFunction();
      ValueMap[Callee] =
          getModule()
              .getOrInsertFunction(Callee->getName(), Callee->getFunctionType())
              .getCallee();
    }
    RemapInstruction(Clone, ValueMap, RF_NoModuleLevelChanges);
    Clones.emplace_back(Clone, &I);
  }
  for (auto [Clone, Original] : Clones) {
    SetInsertPoint(Clone);
    Adjust(*Clone, *Original);
  }
  SetInsertPoint(Exit ? Exit : Entry);
}

} // namespace polylift
