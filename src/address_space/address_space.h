#pragma once

#include "address_space/mapping_tree.h"

namespace perfsym::core {

/// What lay where in one process or kernel at one moment. A copy is a snapshot, and costs nothing.
class AddressSpace {
 public:
  void map(const Mapping& mapping);

  /// Announces generated code. A runtime changes the protection of its pages at will, and each change is recorded as a
  /// new anonymous mapping, so such code stays until other code or a file takes its place.
  void place_code(const Mapping& mapping);
  void remove_code(RuntimeAddress start, RuntimeAddress end);

  [[nodiscard]] const Mapping* find(RuntimeAddress address) const {
    const Mapping* code = placed_code_.find(address);
    if (code == nullptr) code = mapped_.find(address);
    return code != nullptr || !past_kernel_text_ ? code : find_past_kernel_text(address);
  }
  [[nodiscard]] const MappingTree& mapped() const { return mapped_; }
  [[nodiscard]] const MappingTree& placed_code() const { return placed_code_; }

  /// Spaces with the same version are the same.
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  void note_change();
  [[nodiscard]] const Mapping* find_past_kernel_text(RuntimeAddress address) const;

  MappingTree mapped_;
  MappingTree placed_code_;
  std::shared_ptr<const Mapping> past_kernel_text_;
  std::uint64_t version_ = 0;
};

}  // namespace perfsym::core
