#include "trace/traced_run.h"

#include "address_space/location.h"

namespace perfsym::core {

Bytes code_at(const AddressSpace& space, RuntimeAddress address) {
  const Mapping* mapping = space.find(address);
  const auto place =
      mapping == nullptr ? std::nullopt : Location{mapping->image, mapping->offset_of(address)}.address();
  return place ? clamped(mapping->image->code_at(*place), 0, mapping->end - address) : Bytes();
}

unsigned instruction_size(const TracedRun& run, RuntimeAddress address) {
  if (!run.is_thumb) return 4;
  constexpr unsigned kFirstWideThumbByte = 0xe8;
  const Bytes code = code_at(run.space(), address);
  return code.size() >= 2 && static_cast<unsigned>(code[1]) >= kFirstWideThumbByte ? 4 : 2;
}

}  // namespace perfsym::core
