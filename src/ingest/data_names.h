#pragma once

#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Names the variable that a sample's data address lies in, or else its mapping. Each thread has its own.
class DataNames {
 public:
  /// The text lives as long as the images.
  std::string_view at(const StackedSample& sample, Symbolizer& symbolizer);

 private:
  /// The loaded file whose variables may lie in a mapping.
  struct Owner {
    const Image* image = nullptr;
    std::uint64_t bias = 0;
  };

  static Owner owner_of(const Mapping& mapping, const AddressSpace& space);

  HashMap<std::pair<std::uint64_t, std::uint64_t>, Owner> owners_;  ///< By the space's version and the mapping's start.
};

}  // namespace perfsym::core
