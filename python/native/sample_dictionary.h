#pragma once

#include "objects.h"
#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Makes the `param_dict` that perf gives to scripts.
class SampleDictionaries {
 public:
  SampleDictionaries(const Metadata& metadata, CodeKnowledge& code, bool has_full_paths)
      : metadata_(metadata), code_(code), has_full_paths_(has_full_paths) {}

  py::Dict of(const StackedSample& sample);
  py::List call_chain(const StackedSample& sample);

 private:
  template <class Value>
  void set(const py::Dict& dictionary, std::string_view key, const Value& value) {
    dictionary.set(texts_.of(key), value);
  }
  py::Dict sample_fields(const StackedSample& sample);
  void add_place(const py::Dict& dictionary, const std::string& prefix, const StackedSample& sample,
                 std::uint64_t address);
  void add_branches(const py::Dict& dictionary, const StackedSample& sample);
  py::Object dso_of(const Location& location) {
    return texts_.of(location.image == nullptr ? "[unknown]" : location.image->name());
  }

  const Metadata& metadata_;
  CodeKnowledge& code_;
  bool has_full_paths_;
  py::TextCache texts_;
  HashMap<const SourceFrame*, py::Object> lines_;
};

}  // namespace perfsym::core
