#ifndef POLYLIFT_TARGET_NVPTX_PTX_H
#define POLYLIFT_TARGET_NVPTX_PTX_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace polylift::nvptx {

std::unique_ptr<llvm::Module> createDeviceModule(llvm::LLVMContext &Context);

/// Links the libdevice functions that `Code` calls, optimises it, and returns
/// its PTX for LLVM's processor `Architecture`.
llvm::Expected<std::string> compileToPtx(llvm::Module &Code,
                                         llvm::StringRef Architecture,
                                         llvm::StringRef Features);

} // namespace polylift::nvptx

#endif
