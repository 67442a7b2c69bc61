#pragma once

#include <mutex>

#include "address_space/address_space.h"
#include "image/image_catalog.h"

namespace perfsym::core {

/// Kernel code that has no mmap event: the kernel's start-up code, that of modules, and modules that were loaded during
/// the recording. Only symbols can place it, and they are read when an address first needs them.
class UnrecordedKernelCode : public UnrecordedCode {
 public:
  UnrecordedKernelCode(const Mapping& kernel, const KernelSources& sources, ImageCatalog& catalog);

  /// For each module that was there when the recording began.
  void add_recorded(const Mapping& module);
  [[nodiscard]] const Mapping* find(RuntimeAddress address, const Mapping* recorded) const override;

 private:
  struct Listed {
    std::vector<std::unique_ptr<Image>> images;
    MappingTree mappings;
  };

  [[nodiscard]] bool is_kernel_code(RuntimeAddress address) const;
  [[nodiscard]] Listed list_modules() const;

  Mapping kernel_;  ///< It reaches past the kernel's text.
  const KernelSources& sources_;
  std::uint32_t first_image_id_;
  mutable std::mutex mutex_;
  std::vector<Mapping> recorded_;
  Lazy<Listed> listed_;
};

}  // namespace perfsym::core
