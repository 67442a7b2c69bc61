#include "address_space/location.h"

#include <tuple>

namespace perfsym::core {

Reason Location::why_no_address() const {
  if (image == nullptr) return is_kernel_address ? Reason::kernel_not_mapped : Reason::no_mapping;
  const Reason failure = image->failure();
  return failure == Reason::none ? Reason::outside_segments : failure;
}

Bytes code_at(const AddressSpace& space, RuntimeAddress address) {
  const Mapping* mapping = space.find(address);
  const auto place = mapping == nullptr ? std::nullopt : mapping->image->address_of(mapping->offset_of(address));
  return place ? clamped(mapping->image->code_at(*place), 0, mapping->end - address) : Bytes();
}

std::optional<RuntimeAddress> function_start(const AddressSpace& space, RuntimeAddress address) {
  const Mapping* mapping = space.find(address);
  const auto place = mapping == nullptr ? std::nullopt : mapping->image->address_of(mapping->offset_of(address));
  const Symbol* symbol = place ? mapping->image->symbol_at(*place) : nullptr;
  return symbol == nullptr ? std::nullopt : std::optional(address - (*place - symbol->start));
}

bool comes_before(const Location& a, const Location& b) {
  const auto key = [](const Location& location) {
    return std::tuple(location.image == nullptr ? UINT32_MAX : location.image->id(), location.offset,
                      location.is_kernel_address);
  };
  return key(a) < key(b);
}

const Location& LocationTable::at(const Image* image, FileOffset offset, bool is_kernel_address) {
  const Key key{image != nullptr ? reinterpret_cast<std::uintptr_t>(image) : std::uintptr_t{is_kernel_address},
                offset.value};
  Shard& shard = shards_[(offset.value >> 2U) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  const Location*& location = shard.index[key];
  if (location == nullptr)
    location = &shard.locations.emplace_back(Location{image, offset, size_++, image == nullptr && is_kernel_address});
  return *location;
}

const Location& LocationTable::at(const AddressSpace& space, RuntimeAddress address, bool is_kernel_address) {
  const Mapping* mapping = space.find(address);
  return mapping == nullptr ? at(nullptr, FileOffset{address.value}, is_kernel_address)
                            : at(mapping->image, mapping->offset_of(address));
}

}  // namespace perfsym::core
