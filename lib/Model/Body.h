// Outlines one statement into a function, cloning its operands on demand.
#ifndef POLYLIFT_MODEL_BODY_H
#define POLYLIFT_MODEL_BODY_H

#include "Model/Statements.h"
#include "Support/DeferredFunctionBuilder.h"

namespace polylift {

class BodyBuilder {
public:
  BodyBuilder(Model &M, NestAnalyses &Info, const ScalarMap &Scalars,
              const Effect &E, Statement &S);
  virtual ~BodyBuilder() = default;

  /// Builds the body, accesses and inputs of `S` from `E`.
  void build();

protected:
  /// Returns the body's pointer to a variable that the nest declares.
  virtual llvm::Value *getVariableAddress(llvm::Value *Variable);
  /// Sets the address of `Copy`, which is about to be inserted at `B`.
  virtual void rewriteAccess(llvm::Instruction &Original,
                             llvm::Instruction &Copy, llvm::IRBuilderBase &B);
  llvm::Value *getValue(llvm::Value *V);
  llvm::Value *addAccess(const Access &A);

  Model &M;
  NestAnalyses &Info;
  const ScalarMap &Scalars;
  const Effect &E;
  Statement &S;
  DeferredFunctionBuilder Builder;
  llvm::IRBuilder<> Entry;
  llvm::SmallVector<llvm::Argument *, 8> Counters, Pointers, Inputs;
  llvm::DenseMap<llvm::Value *, llvm::Value *> ValueMap;

private:
  llvm::Value *recomputeValue(llvm::Value *V);
  llvm::Value *emitInductionValue(llvm::PHINode &Phi, const Induction &Step);
  llvm::Value *addScalarAccess(const llvm::Value *Scalar, bool IsWrite);
  llvm::Value *emitAccessPointer(llvm::Instruction &LoadOrStore,
                                 llvm::IRBuilderBase &B);
  llvm::Instruction *cloneInstruction(llvm::Instruction &I,
                                      llvm::IRBuilderBase &B);
  llvm::BasicBlock *cloneRegion();
  void cloneIncomingValues(llvm::PHINode &From, llvm::PHINode &To);
  void finishFunction();
};

} // namespace polylift

#endif
