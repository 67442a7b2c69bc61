#pragma once

#include "address_space/mapping_tree.h"

namespace perfsym::core {

/// Finds code that no mapping of a recording describes. Safe on any thread.
class UnrecordedCode {
 public:
  virtual ~UnrecordedCode() = default;

  /// What lies at `address` in truth, given the recorded mapping there or null.
  [[nodiscard]] virtual const Mapping* find(RuntimeAddress address, const Mapping* recorded) const = 0;
};

/// What lay where in one process or kernel at one moment. A copy is a snapshot, and costs nothing.
class AddressSpace {
 public:
  void map(const Mapping& mapping);

  /// Announces generated code. A runtime changes the protection of its pages at will, and each change is recorded as a
  /// new anonymous mapping, so such code stays until other code or a file takes its place.
  void place_code(const Mapping& mapping);
  void remove_code(RuntimeAddress start, RuntimeAddress end);
  /// `code` must outlive this and its copies.
  void complete_with(const UnrecordedCode& code);

  [[nodiscard]] const Mapping* find(RuntimeAddress address) const {
    const Mapping* code = placed_code_.find(address);
    if (code == nullptr) code = mapped_.find(address);
    return unrecorded_ == nullptr ? code : unrecorded_->find(address, code);
  }
  [[nodiscard]] const MappingTree& mapped() const { return mapped_; }
  [[nodiscard]] const MappingTree& placed_code() const { return placed_code_; }

  /// Spaces with the same version are the same.
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  void note_change();

  MappingTree mapped_;
  MappingTree placed_code_;
  const UnrecordedCode* unrecorded_ = nullptr;
  std::uint64_t version_ = 0;
};

}  // namespace perfsym::core
