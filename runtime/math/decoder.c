// Debian builds Zydis only as a shared library, and programs must run on hosts
// that lack it. So the runtime embeds the library's file as read-only data, and
// loads it from an anonymous file on first use. Until then it costs neither
// relocations nor resident memory.
#include "math/decoder.h"

#include "support/common.h"
#include "support/error.h"
#include "support/library.h"

#include <Zydis/Mnemonic.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// GCC 13 lacks #embed.
__asm__(".pushsection .rodata.zydis, \"a\"\n"
        "zydis_file_begin: .incbin \"" ZYDIS_LIBRARY_PATH "\"\n"
        "zydis_file_end:\n"
        ".popsection");
[[gnu::visibility("hidden")]] extern const char zydis_file_begin[],
    zydis_file_end[];

static struct {
  bool is_loaded;
  ZydisDecoder decoder;
  typeof(ZydisDecoderInit) *initialize;
  typeof(ZydisDecoderDecodeFull) *decode;
  typeof(ZydisMnemonicGetString) *get_mnemonic;
} zydis;

static bool write_library(int descriptor) {
  size_t bytes = (uintptr_t)zydis_file_end - (uintptr_t)zydis_file_begin;
  return write(descriptor, zydis_file_begin, bytes) == (ssize_t)bytes;
}

static void *open_descriptor(int descriptor) {
  // A debugger resolves the path too, so it must not contain /proc/self. The
  // dynamic loader identifies libraries by path and a later file may reuse the
  // descriptor, so redundant components make this path distinct.
  char process[16] = "", path[64];
  if (readlink("/proc/self", process, sizeof process - 1) < 0) {
    set_error(REASON_MathNotTranslated, "the x86 decoder needs /proc: %s",
              strerror(errno));
    return nullptr;
  }
  snprintf(path, sizeof path, "/proc/%s/fd/../fd/./%d", process, descriptor);
  void *library = open_library(path, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    set_error(REASON_MathNotTranslated, "cannot load the x86 decoder: %s",
              dlerror());
  return library;
}

static void *open_embedded_library(void) {
  int descriptor = memfd_create("polylift-zydis", MFD_CLOEXEC);
  void *library = nullptr;
  if (descriptor >= 0 && write_library(descriptor))
    library = open_descriptor(descriptor);
  else
    set_error(REASON_MathNotTranslated,
              "cannot create a file for the x86 decoder: %s", strerror(errno));
  if (descriptor >= 0)
    close(descriptor);
  return library;
}

bool x86_load_decoder(void) {
  if (zydis.is_loaded)
    return true;
  void *library = open_embedded_library();
  zydis.is_loaded = library &&
                    find_symbol(library, "Zydis", "ZydisDecoderInit",
                                (void **)&zydis.initialize) &&
                    find_symbol(library, "Zydis", "ZydisDecoderDecodeFull",
                                (void **)&zydis.decode) &&
                    find_symbol(library, "Zydis", "ZydisMnemonicGetString",
                                (void **)&zydis.get_mnemonic);
  if (zydis.is_loaded)
    zydis.initialize(&zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64,
                     ZYDIS_STACK_WIDTH_64);
  return zydis.is_loaded;
}

bool x86_decode(const char *code, size_t bytes, uint64_t address,
                struct x86_instruction *instruction) {
  if (!ZYAN_SUCCESS(zydis.decode(&zydis.decoder, code, bytes,
                                 &instruction->info, instruction->operands)))
    return false;
  instruction->address = address;
  instruction->next_address = address + instruction->info.length;
  return true;
}

const char *x86_get_mnemonic(const struct x86_instruction *instruction) {
  return zydis.get_mnemonic(instruction->info.mnemonic);
}
