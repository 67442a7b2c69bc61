#pragma once

#include <array>
#include <vector>

#include "address_space/location.h"
#include "unwind/rule_book.h"

namespace perfsym::core {

/// One thread's memory of the addresses that it has looked up. A frame costs two probes: one for its mapping, and one
/// for its place in the image, which stays true across processes and later mappings.
class SiteCache {
 public:
  SiteCache(LocationTable& locations, RuleBook& rules) : locations_(locations), rules_(rules) {}

  /// Adds the frame at `ip` to `stack`, and gives the rule for leaving it. A return address is looked up one byte
  /// earlier, unless a signal handler or a fiber returns to it.
  const UnwindRule& add_frame(Stack& stack, const AddressSpace& space, bool is_kernel, RuntimeAddress ip,
                              bool is_return_address, FoundBy found_by) {
    is_return_address = is_return_address && ip.value != 0;
    const RuntimeAddress address = is_return_address ? ip - 1 : ip;
    const auto [entry, offset, key] = probe(space, is_kernel, address, is_return_address);
    if (entry.offset != offset || (entry.key & ~kStepsBack) != key) [[unlikely]] {
      entry = look_up(space, is_kernel, address, is_return_address);
      entry.offset = offset;
      entry.key |= key;
    }
    const Entry found = entry;
    // A frame that is put together first and then copied stalls the processor's store forwarding.
    StackFrame& frame = stack.frames.emplace_back();
    frame.ip = ip;
    frame.location = found.location;
    frame.location_id = found.location_id;
    frame.found_by = found_by;
    frame.is_return_address = (found.key & kStepsBack) != 0;
    return *found.rule;
  }

  /// Starts to fetch what `add_frame` will read for a sampled address.
  void prefetch(const AddressSpace& space, bool is_kernel, RuntimeAddress ip) {
    prefetch_at(&probe(space, is_kernel, ip, false).entry);
  }

  [[nodiscard]] LocationTable& locations() const { return locations_; }

 private:
  /// Addresses that all lie in one mapping, or in none.
  struct Window {
    std::uint64_t version = 0;
    RuntimeAddress start;
    std::uint64_t shift = 0;  ///< From an address to its offset.
    std::uint32_t size = 0;
    std::uint32_t image_number = 0;  ///< 1 for none, else its id plus 2. No empty entry matches.
  };
  struct alignas(32) Entry {
    std::uint64_t offset = 0;
    std::uint32_t key = 0;
    std::uint32_t location_id = 0;
    const Location* location = nullptr;
    const UnwindRule* rule = nullptr;
  };

  /// The only entry that can hold an address, and what it has if it does.
  struct Probe {
    Entry& entry;
    std::uint64_t offset;
    std::uint32_t key;
  };

  static constexpr unsigned kWindowBits = 10;
  static constexpr unsigned kEntryBits = 16;
  static constexpr std::uint32_t kStepsBack = 1;

  static std::uint64_t mixed(std::uint64_t value, unsigned bits) { return value * 0x9e3779b97f4a7c15 >> (64 - bits); }
  Probe probe(const AddressSpace& space, bool is_kernel, RuntimeAddress address, bool is_return_address) {
    Window& window = windows_[mixed(
        (address.value >> (space.placed_code().empty() ? 20U : 10U)) + (space.version() << 48U), kWindowBits)];
    if (window.version != space.version() || address - window.start >= window.size) [[unlikely]] {
      window = window_at(space, address);
    }
    const std::uint64_t offset = address.value + window.shift;
    const std::uint32_t key = window.image_number << 3U | (is_kernel ? 4U : 0U) | (is_return_address ? 2U : 0U);
    return {entries_[mixed(offset + (std::uint64_t{key} << 32U), kEntryBits)], offset, key};
  }
  static Window window_at(const AddressSpace& space, RuntimeAddress address);
  Entry look_up(const AddressSpace& space, bool is_kernel, RuntimeAddress address, bool is_return_address);

  LocationTable& locations_;
  RuleBook& rules_;
  std::vector<Window> windows_{std::size_t{1} << kWindowBits};
  /// Its pages cost nothing until they are used.
  Blob entry_memory_ = Blob::allocate(sizeof(Entry) << kEntryBits);
  Entry* entries_ = reinterpret_cast<Entry*>(entry_memory_.writable().data());
};

}  // namespace perfsym::core
