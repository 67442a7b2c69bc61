#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

#include "address_space/address_space.h"
#include "base/hash_map.h"

namespace perfsym::core {

/// A place in an image. All that is learned about code is keyed by it, and so is shared by every process that maps it.
struct Location {
  /// The one way from a place to the address that symbols, unwind rules and instructions go by.
  [[nodiscard]] std::optional<ElfAddress> address() const {
    return image == nullptr ? std::nullopt : image->address_of(offset);
  }
  /// The one that covers it, or null.
  [[nodiscard]] const Symbol* symbol() const {
    const std::optional<ElfAddress> place = address();
    return place ? image->symbol_at(*place) : nullptr;
  }
  /// Why `address` gives none.
  [[nodiscard]] Reason why_no_address() const;
  [[nodiscard]] bool is_in_kernel() const { return image == nullptr ? is_kernel_address : image->is_in_kernel(); }

  const Image* image = nullptr;  ///< Null where nothing is mapped. The offset is then the run-time address.
  FileOffset offset;
  /// Dense, for use as an index. It depends on the timing of threads, so it must not show in any output.
  std::uint32_t id = 0;
  bool is_kernel_address = false;
};

/// The instructions from `address` to the end of its mapping; empty if there is no file.
Bytes code_at(const AddressSpace& space, RuntimeAddress address);
/// Where the function that holds `address` starts, if a symbol says so.
std::optional<RuntimeAddress> function_start(const AddressSpace& space, RuntimeAddress address);

/// An order that does not depend on timing.
bool comes_before(const Location& a, const Location& b);

/// Gives each place one Location for as long as the table lives. Safe on any thread.
class LocationTable {
 public:
  const Location& at(const Image* image, FileOffset offset, bool is_kernel_address = false);
  const Location& at(const AddressSpace& space, RuntimeAddress address, bool is_kernel_address);
  /// All ids are below this.
  [[nodiscard]] std::uint32_t size() const { return size_; }

 private:
  using Key = std::pair<std::uintptr_t, std::uint64_t>;
  struct alignas(64) Shard {
    std::mutex mutex;
    HashMap<Key, const Location*> index;
    std::deque<Location> locations;
  };

  std::array<Shard, 32> shards_;
  std::atomic<std::uint32_t> size_{0};
};

}  // namespace perfsym::core
