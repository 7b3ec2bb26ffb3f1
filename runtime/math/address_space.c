#include "math/address_space.h"

#include "support/allocation.h"
#include "support/host_memory.h"
#include "support/library.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

// Relocatable image n starts at the virtual address (n + 1) << IMAGE_SHIFT.
enum { IMAGE_SHIFT = 40 };

// Returns the program header of `type` that contains the link-time `address`.
static const Elf64_Phdr *find_header(const struct image *image, uint32_t type,
                                     uint64_t address) {
  for (size_t i = 0; i < image->header_count; i++) {
    const Elf64_Phdr *header = &image->headers[i];
    if (header->p_type == type && address - header->p_vaddr < header->p_memsz)
      return header;
  }
  return nullptr;
}

struct image_search {
  uint64_t host_address;
  struct image image;
};

static int match_image(struct dl_phdr_info *info, size_t, void *data) {
  struct image_search *search = data;
  search->image = (struct image){.path = info->dlpi_name,
                                 .load_bias = info->dlpi_addr,
                                 .headers = info->dlpi_phdr,
                                 .header_count = info->dlpi_phnum};
  return find_header(&search->image, PT_LOAD,
                     search->host_address - info->dlpi_addr) != nullptr;
}

uint64_t get_virtual_address(struct address_space *space,
                             uint64_t host_address) {
  struct image_search search = {.host_address = host_address};
  if (!dl_iterate_phdr(match_image, &search))
    return 0;
  size_t index = 0;
  while (index < space->image_count &&
         space->images[index].headers != search.image.headers)
    index++;
  if (index == MAX_IMAGES)
    return 0;
  // Position-dependent code contains its own host addresses.
  if (search.image.load_bias)
    search.image.virtual_bias = (uint64_t)(index + 1) << IMAGE_SHIFT;
  space->images[index] = search.image;
  space->image_count = MAX(space->image_count, index + 1);
  return host_address - search.image.load_bias + search.image.virtual_bias;
}

struct segment find_segment(const struct address_space *space,
                            uint64_t address) {
  for (size_t i = 0; i < space->image_count; i++) {
    const struct image *image = &space->images[i];
    const Elf64_Phdr *header =
        find_header(image, PT_LOAD, address - image->virtual_bias);
    if (header && header->p_flags & PF_R)
      return (struct segment){image,
                              to_pointer(image->load_bias + header->p_vaddr),
                              image->virtual_bias + header->p_vaddr,
                              header->p_memsz, header->p_flags};
  }
  return (struct segment){};
}

// Returns the value of the entry `tag` in the dynamic section, or zero.
static uint64_t get_dynamic_entry(const struct image *image, int64_t tag) {
  for (size_t i = 0; i < image->header_count; i++) {
    if (image->headers[i].p_type != PT_DYNAMIC)
      continue;
    const Elf64_Dyn *entry = (const Elf64_Dyn *)to_pointer(
        image->load_bias + image->headers[i].p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == tag)
        return entry->d_un.d_val;
  }
  return 0;
}

// A PLT slot changes only once, from the lazy resolver, which cannot be
// translated, to its function.
static bool is_plt_slot(const struct image *image, const char *pointer) {
  constexpr size_t RESERVED_SLOTS = 3;
  // glibc has relocated this entry.
  uint64_t table = get_dynamic_entry(image, DT_PLTGOT);
  uint64_t count = get_dynamic_entry(image, DT_PLTRELSZ) / sizeof(Elf64_Rela);
  return ((uintptr_t)pointer - table) / sizeof(void *) - RESERVED_SLOTS < count;
}

// libm's error paths read _LIB_VERSION. Since glibc 2.27 no program can be
// linked against that variable, and an older one has a copy in its own image.
static bool is_error_mode_variable(const struct image *image,
                                   const char *pointer) {
  if (!*image->path)
    return false;
  void *library = open_library(image->path, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return false;
  bool is_match = dlvsym(library, "_LIB_VERSION", "GLIBC_2.2.5") == pointer;
  dlclose(library);
  return is_match;
}

bool read_constant_memory(struct address_space *space, uint64_t address,
                          size_t bytes, uint64_t *value) {
  struct segment segment = find_segment(space, address);
  const struct image *image = segment.image;
  if (!image || address - segment.address + bytes > segment.bytes)
    return false;
  const char *pointer = segment.data + (address - segment.address);
  bool is_writable = segment.flags & PF_W;
  if (is_writable &&
      !find_header(image, PT_GNU_RELRO, address - image->virtual_bias) &&
      !is_plt_slot(image, pointer) && !is_error_mode_variable(image, pointer))
    return false;
  *value = 0;
  read_unchecked(value, (uintptr_t)pointer, bytes);
  // Only writable segments have relocations.
  uint64_t target =
      is_writable && bytes == 8 ? get_virtual_address(space, *value) : 0;
  if (target)
    *value = target;
  return true;
}

bool fetch_instruction(const struct address_space *space, uint64_t address,
                       struct x86_instruction *instruction) {
  struct segment segment = find_segment(space, address);
  uint64_t offset = address - segment.address;
  return (segment.flags & (PF_X | PF_W)) == PF_X &&
         x86_decode(segment.data + offset, segment.bytes - offset, address,
                    instruction);
}

char *describe_address(const struct address_space *space, uint64_t address) {
  const struct image *image = find_segment(space, address).image;
  if (!image)
    return copy_string("an address outside the loaded objects");
  return format_string("%s+%#" PRIx64,
                       *image->path ? basename(image->path) : "the program",
                       address - image->virtual_bias);
}
