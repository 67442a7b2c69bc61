#include "query/function_search.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/short_names.h"
#include "base/spelling.h"
#include "base/text.h"
#include "query/ranking.h"

namespace perfsym::core {
namespace {

/// The groups of the real functions that have this name in a symbol table, and of all that have it as their stored one.
Rows<GroupId, bool> groups_with_alias(const Profile& profile, const FrameGroups& groups, std::string_view alias) {
  Rows<BinaryId, std::optional<std::uint64_t>> starts(profile.binaries.size());
  for (const BinaryId binary : profile.binaries.ids()) {
    if (profile.reader) starts[binary] = profile.reader->start_of(binary, alias);
  }
  Rows<GroupId, bool> found(groups.all().size());
  for (const PlaceId place : profile.places.ids()) {
    for (std::size_t depth = 0; depth < groups.of(place).size(); ++depth) {
      const Profile::Definition& one = profile.definition_of(profile.frames_of(place)[depth]);
      if (one.stored_name == alias || (one.size > 0 && one.start == starts[one.binary]))
        found[groups.of(place)[depth]] = true;
    }
  }
  return found;
}

/// Whether `typed` is `name` without some of its outer scopes. A JIT's names may go on with their source.
bool is_unqualified(std::string_view name, std::string_view typed) {
  for (std::size_t at = name.find(typed); at != std::string_view::npos; at = name.find(typed, at + 1)) {
    const std::string_view after = name.substr(at + typed.size());
    const bool starts = at == 0 || std::string_view(":./ ").find(name[at - 1]) != std::string_view::npos;
    if (starts && (after.empty() || after.starts_with(" /") || after.starts_with(":/") || after.starts_with('(')))
      return true;
  }
  return false;
}

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t kMostNames = 8;
  constexpr std::size_t kWidth = 100;
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostNames));
  for (std::string& name : names) name = printable(name);
  std::string text;
  for (const std::string& name : distinctly_shortened(names, std::vector(names.size(), kWidth)))
    text += (text.empty() ? "" : "; ") + name;
  return count > kMostNames ? fmt::format("{}; and {} more", text, count - kMostNames) : text;
}

}  // namespace

FoundFunction find_function(const Profile& profile, const FrameGroups& groups, std::string_view typed) {
  std::vector<Share> shares = rank(profile, groups, {}, Columns(profile, {profile.chosen_events.front()}));
  sort_shares(shares, {}, Weight::period, true);
  std::vector<std::string> names;  // the costliest first
  std::map<std::string_view, bool> is_listed;
  for (const Share& share : shares) {
    if (is_listed.try_emplace(share.code.name).second) names.emplace_back(share.code.name);
  }
  const auto called = [&](std::string_view name, Rows<GroupId, bool> found) {
    for (const GroupId index : found.ids()) {
      const FrameGroup& group = groups.all()[index];
      found[index] = (found[index] || group.name == name || group.title == name) && is_listed.contains(group.name);
    }
    return FoundFunction{std::string(name), std::move(found)};
  };
  const Rows<GroupId, bool> none(groups.all().size());
  const bool is_real = std::ranges::any_of(
      shares, [&](const Share& share) { return share.code.name == typed && !share.code.is_only_inlined; });
  if (FoundFunction exact = called(typed, is_real ? none : groups_with_alias(profile, groups, typed));
      exact.groups != none)
    return exact;

  const std::string lower = boost::to_lower_copy(std::string(typed));
  const std::function<bool(const std::string&)> tests[] = {
      [&](const std::string& name) {
        return is_unqualified(name, typed) || is_unqualified(without_template_arguments(name), typed);
      },
      [&](const std::string& name) { return without_template_arguments(name).find(typed) != std::string::npos; },
      [&](const std::string& name) { return boost::to_lower_copy(name).find(lower) != std::string::npos; }};
  for (const auto& test : tests) {
    std::vector<std::string> matches;
    std::ranges::copy_if(names, std::back_inserter(matches), test);
    if (matches.size() == 1) return called(matches.front(), none);
    if (!matches.empty()) throw Error(fmt::format("{}: {} may be any of: {}", profile.name(), typed, listed(matches)));
  }
  std::multimap<std::size_t, std::string> by_errors;
  for (const std::string& name : names)
    by_errors.emplace(typing_errors(boost::to_lower_copy(without_template_arguments(name)), lower), name);
  std::vector<std::string> nearest;
  for (const auto& [errors, name] : by_errors) {
    if (errors <= by_errors.begin()->first && nearest.size() < 5) nearest.push_back(name);
  }
  throw Error(fmt::format("{}: no stack has a function named {}{}", profile.name(), typed,
                          nearest.empty() ? "" : "; the nearest are: " + listed(nearest)));
}

}  // namespace perfsym::core
