#pragma once

#include <map>
#include <string>

#include "store/profile.h"

namespace perfsym::core {

/// Tells apart the functions of profiles that have one name in one binary: overloads, lambdas and static functions.
class FunctionTitles {
 public:
  using Source = std::pair<const Profile*, Symbolizer*>;

  /// Frames with one key have one name and title. It is quick to compare, but one function may have several.
  using Key = std::tuple<const char*, const Image*, const Symbol*, std::uint32_t, const SourceFrame*>;

  static Key key_of(const Profile::Place& place, std::size_t depth) {
    const SourceFrame& frame = place.resolution->frames[depth];
    return {frame.stored_name.data(), place.location->image, frame.is_inlined ? nullptr : place.resolution->symbol,
            frame.declaration_line, may_be_lambda(frame) ? &frame : nullptr};
  }

  /// Between several profiles, binaries, lines and addresses play no part, since they change with each build.
  FunctionTitles(std::initializer_list<Source> sources);

  /// What to call frame `depth` of a place; empty where its name will do.
  [[nodiscard]] std::string_view of(const Profile::Place& place, std::size_t depth) const;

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

  [[nodiscard]] Name name_of(const Profile::Place& place, std::size_t depth) const;
  [[nodiscard]] Clues clues_of(const Profile::Place& place, std::size_t depth) const;
  void note_enclosing_function(const Profile::Place& place, std::size_t depth, Symbolizer& symbolizer);
  void entitle(std::string_view name, Titles& titles) const;

  HashMap<std::pair<const Location*, std::size_t>, std::string_view> enclosing_functions_;
  bool spans_builds_;
  HashMap<Name, Titles> titles_;
};

}  // namespace perfsym::core
