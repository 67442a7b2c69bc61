#pragma once

#include "symbols/symbolizer.h"

namespace perfsym::core {

/// Finds the functions that ran between a call and the function that is below it on the stack, and left by a jump. Safe
/// on any thread.
class TailCallPaths {
 public:
  /// An address in a file.
  struct Place {
    friend bool operator==(const Place&, const Place&) = default;

    const Image* image = nullptr;
    ElfAddress address;
  };

  explicit TailCallPaths(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  /// The ends of the jumps from `called` to `reached`, the last one first. Empty unless there is exactly one way.
  const std::vector<Place>& between(Place called, Place reached);

 private:
  using Names = HashMap<std::string_view, ElfAddress>;
  struct Search {
    Place goal;
    std::vector<Place> jumps;
    std::vector<Place> found;
    unsigned steps = 0;
  };

  /// False once there may be more than one way.
  bool follow(Place function, Search& search);
  std::optional<Place> function_named(std::string_view name, const Image& image, const Image& other);

  Symbolizer& symbolizer_;
  OnceTable<std::unique_ptr<Lazy<Names>>> names_;  ///< By image.
  std::mutex mutex_;
  std::map<std::tuple<const Image*, ElfAddress, const Image*, ElfAddress>, Lazy<std::vector<Place>>> paths_;
};

}  // namespace perfsym::core
