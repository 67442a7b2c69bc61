#pragma once

#include "address_space/address_space.h"
#include "image/image_catalog.h"
#include "recording/recording.h"

namespace perfsym::core {

/// Kernel code that has no mmap event: the kernel's start-up code, that of modules, and modules that were loaded during
/// the recording. Only symbols can place it, and they are read when an address first needs them.
class UnrecordedKernelCode : public UnrecordedCode {
 public:
  /// `recording` may be null.
  UnrecordedKernelCode(const Mapping& kernel, const KernelSources& sources, const Recording* recording,
                       ImageCatalog& catalog);

  /// Gives it the modules that were there when the recording began. Only the first call counts, and it must come
  /// before other threads use this.
  void set_recorded(const MappingTree& mappings) {
    if (!recorded_) recorded_ = mappings;
  }
  [[nodiscard]] const Mapping* find(RuntimeAddress address, const Mapping* recorded) const override;

 private:
  struct Listed {
    std::vector<std::unique_ptr<Image>> images;
    MappingTree mappings;
    MappingTree replaced;  ///< Recorded modules that cannot be trusted to have stayed.
  };

  [[nodiscard]] bool is_kernel_code(RuntimeAddress address) const;
  [[nodiscard]] Listed list_modules(const MappingTree& recorded) const;
  [[nodiscard]] bool shows_a_module_being_loaded() const;

  Mapping kernel_;  ///< It reaches past the kernel's text.
  const KernelSources& sources_;
  const Recording* recording_;
  std::uint32_t first_image_id_;
  std::optional<MappingTree> recorded_;
  Lazy<Listed> listed_;
};

}  // namespace perfsym::core
