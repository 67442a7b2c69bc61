#pragma once

#include "stacks/stack_builder.h"
#include "texts.h"

namespace perfsym::core {

/// Makes the `param_dict` that perf gives to scripts.
class SampleDictionaries {
 public:
  SampleDictionaries(const Metadata& metadata, CodeKnowledge& code, bool has_full_paths)
      : metadata_(metadata), code_(code), has_full_paths_(has_full_paths) {}

  py::dict of(const StackedSample& sample);
  py::list call_chain(const StackedSample& sample);

 private:
  template <class Value>
  void set(const py::dict& dictionary, std::string_view key, const Value& value) {
    dictionary[texts_.of(key)] = value;
  }
  py::dict sample_fields(const StackedSample& sample);
  void add_place(const py::dict& dictionary, const std::string& prefix, const StackedSample& sample,
                 std::uint64_t address);
  void add_branches(const py::dict& dictionary, const StackedSample& sample);
  py::object dso_of(const Location& location) {
    return texts_.of(location.image == nullptr ? "[unknown]" : location.image->name());
  }

  const Metadata& metadata_;
  CodeKnowledge& code_;
  bool has_full_paths_;
  TextCache texts_;
  HashMap<const SourceFrame*, py::object> lines_;
};

}  // namespace perfsym::core
