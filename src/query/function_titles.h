#pragma once

#include <map>
#include <string>

#include "store/profile.h"

namespace perfsym::core {

/// Tells apart the functions of a profile that have one name in one binary: overloads, lambdas and static functions.
class FunctionTitles {
 public:
  /// Frames with one key have one name and title. It is quick to compare, but one function may have several.
  using Key = std::tuple<const char*, const Image*, const Symbol*, std::uint32_t, const SourceFrame*>;

  static Key key_of(const Profile::Place& place, const SourceFrame& frame) {
    return {frame.stored_name.data(), place.location->image, frame.is_inlined ? nullptr : place.resolution->symbol,
            frame.declaration_line, may_be_lambda(frame) ? &frame : nullptr};
  }

  FunctionTitles() = default;
  /// Between builds, lines and addresses play no part, since they change with each.
  FunctionTitles(const Profile& profile, Symbolizer& symbolizer, bool ignores_binaries);

  /// What to call one of a place's frames; empty where its name will do.
  [[nodiscard]] std::string_view of(const Profile::Place& place, const SourceFrame& frame) const;

 private:
  /// All that a frame shows of which function it is.
  struct Clues {
    friend auto operator<=>(const Clues&, const Clues&) = default;

    std::string_view stored_name;
    std::string_view enclosing_function;
    std::uint32_t line = 0;
    std::uint64_t address = 0;  ///< Only where there is nothing else to go by.
  };
  using Name = std::pair<std::string_view, std::string_view>;  ///< With its binary.
  using Titles = std::map<Clues, std::string>;

  /// gcc calls an inlined lambda no more than this.
  static bool may_be_lambda(const SourceFrame& frame) {
    return frame.name.size() == frame.stored_name.size() && frame.name.starts_with("operator()");
  }

  [[nodiscard]] Name name_of(const Profile::Place& place, const SourceFrame& frame) const;
  [[nodiscard]] Clues clues_of(const Profile::Place& place, const SourceFrame& frame) const;
  void note_enclosing_function(const Profile::Place& place, const SourceFrame& frame, Symbolizer& symbolizer);
  void entitle(std::string_view name, Titles& titles) const;

  HashMap<std::pair<const Location*, std::size_t>, std::string_view> enclosing_functions_;
  bool ignores_binaries_ = false;
  bool spans_builds_ = false;
  HashMap<Name, Titles> titles_;
};

}  // namespace perfsym::core
