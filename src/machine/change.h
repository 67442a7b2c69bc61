#pragma once

#include <functional>

#include "address_space/address_space.h"
#include "files/file_identity.h"

namespace perfsym::core {

inline constexpr std::int32_t kKernelPid = -1;

/// One step in the history of an address space.
struct Change {
  enum class Kind : std::uint8_t { mmap, fork, exec, code_placed, code_removed };

  Kind kind = Kind::mmap;
  std::uint64_t number = 0;  ///< From 1. A mapping's `origin` is one of these.
  std::uint64_t time = 0;
  std::int32_t machine = kHostMachine;
  std::int32_t pid = kKernelPid;
  std::int32_t parent_pid = 0;  ///< Of a fork.
  std::string_view comm;
  Mapping mapping;  ///< What was mapped, placed or removed.
  AddressSpace before;
  AddressSpace after;
};

/// Makes and numbers changes, and shows each to its observers. It keeps no history itself.
class ChangeLog {
 public:
  void observe(std::function<void(const Change&)> observer) { observers_.push_back(std::move(observer)); }
  [[nodiscard]] std::uint64_t count() const { return count_; }

  /// For a fork, `inherited` becomes the content of `space`.
  void apply(Change change, AddressSpace& space, const AddressSpace& inherited = {});

 private:
  std::vector<std::function<void(const Change&)>> observers_;
  std::uint64_t count_ = 0;
};

}  // namespace perfsym::core
