#include "unwind/return_addresses.h"

#include <sys/mman.h>

#include "elf/plt.h"

namespace perfsym::core {

std::uint64_t without_signature(const Architecture& architecture, const AddressSpace& space, std::uint64_t word) {
  word &= architecture.address_mask;
  if (&architecture != &kAarch64 || space.find({word - 1}) != nullptr) return word;
  // The kernel may have been built for fewer bits. The stack and the vdso lie at the top of those.
  for (const unsigned bits : {36U, 39U, 42U, 47U}) {
    const std::uint64_t limit = std::uint64_t{1} << bits;
    if (space.find({word % limit - 1}) != nullptr && space.mapped().overlapping({limit}, {UINT64_MAX}).empty())
      return word % limit;
  }
  return word;
}

std::optional<Call> call_returning_to(const Architecture& architecture, const AddressSpace& space, std::uint64_t word) {
  constexpr std::uint64_t kLongestCall = 7;
  const Mapping* mapping = space.find({word - 1});
  if (mapping == nullptr || (mapping->protection & PROT_EXEC) == 0) return std::nullopt;
  // The code may start with the call.
  for (std::uint64_t size = std::min(kLongestCall, word - mapping->start.value); size > 1; --size) {
    if (const Bytes code = code_at(space, {word - size}); code.size() >= size)
      return architecture.call_at_end(code.first(size));
  }
  return std::nullopt;
}

bool is_plt_entry(const AddressSpace& space, RuntimeAddress address) {
  const Mapping* mapping = space.find(address);
  const ElfFile* file = mapping == nullptr ? nullptr : mapping->image->binary();
  const auto in_file =
      file == nullptr ? std::nullopt : mapping->image->address_of(mapping->offset + (address - mapping->start));
  return in_file && plt_section_at(*file, *in_file) != nullptr;
}

bool leads_to_caller(const Architecture& architecture, const AddressSpace& space, RuntimeAddress ip,
                     std::uint64_t link) {
  if (!call_returning_to(architecture, space, link)) return false;
  if (const auto start = function_start(space, ip)) return start != function_start(space, {link - 1});
  const Mapping* mapping = space.find(ip);
  return mapping != nullptr && mapping->image->is_vdso() && space.find({link - 1})->image != mapping->image;
}

}  // namespace perfsym::core
