#pragma once

#include "machine/replay_context.h"
#include "machine/unrecorded_kernel_code.h"

namespace perfsym::core {

/// Where the kernel of a host or a guest, its modules and its generated code lie.
class KernelSpace {
 public:
  KernelSpace(ReplayContext& context, std::int32_t machine) : context_(context), machine_(machine) {}

  void on_mmap(const MmapRecord& mmap, std::uint64_t time);
  void on_symbol(const KernelSymbolRecord& symbol, std::uint64_t time);
  /// Puts the kernel where its kallsyms has it; for a host that is by default the running one. False if none tells.
  bool map_as_listed();
  /// Where the recording has no maps of a guest, takes them from the files that the user gave for it.
  void complete_from_guest_files();

  [[nodiscard]] const AddressSpace& space() const { return space_; }
  /// The same for a sample, by when all modules have been listed.
  const AddressSpace& sampled_space() {
    if (unrecorded_) unrecorded_->set_recorded(space_.mapped());
    return space_;
  }
  /// The folder that stands for the / of this machine.
  [[nodiscard]] std::string root() const;

 private:
  [[nodiscard]] KernelIdentity identity() const;
  const KernelSources& sources();
  void map_kernel(const MmapRecord& mmap, std::uint64_t time);
  void map_module(const MmapRecord& mmap, std::uint64_t time);
  const Image& add_single_symbol(std::string_view image_name, std::string_view name, std::uint64_t size);
  void warn_of_unchecked(std::string_view what, std::string_view source) const;
  void apply(Change::Kind kind, const Mapping& mapping, std::uint64_t time);

  ReplayContext& context_;
  std::int32_t machine_;
  AddressSpace space_;
  const KernelSources* sources_ = nullptr;
  const Image* kernel_ = nullptr;
  std::shared_ptr<UnrecordedKernelCode> unrecorded_;  ///< That of `kernel_`.
  bool has_modules_ = false;
  bool is_taken_as_listed_ = false;
  bool is_complete_ = false;
};

}  // namespace perfsym::core
