#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <utility>

#include "base/error.h"
#include "query/function_search.h"
#include "query/instruction_table.h"
#include "query/question.h"

namespace perfsym::core {
namespace {

/// Costs that each stack adds to at most once.
struct Meter {
  void add(std::uint64_t stack, const Cost& cost, bool is_self) {
    if (is_self) costs.self += cost;
    if (std::exchange(last_stack, stack) != stack) costs.total += cost;
  }

  Costs costs;
  std::uint64_t last_stack = 0;
};

/// A source file, or a real function that is the wanted one or has copies of it inlined.
struct Part {
  using Position = std::pair<std::string_view, std::uint32_t>;

  CodeReader::Listing listing;
  std::string_view binary;
  std::set<std::string_view> inlined;  ///< The stored names of those copies; none if it is the wanted one.
  Meter whole;
  std::map<Position, Meter> lines;
  std::map<std::uint64_t, Meter> instructions;
};

template <class Item, class Get>
void add_costs(Table& table, const std::vector<Item>& items, const std::string& prefix, Get get) {
  const auto column = table.fill_from(items);
  column(prefix + "samples", [&](const Item& item) { return std::invoke(get, item).self.samples; });
  column(prefix + "period", [&](const Item& item) { return std::invoke(get, item).self.period; });
  column(prefix + "total_samples", [&](const Item& item) { return std::invoke(get, item).total.samples; });
  column(prefix + "total_period", [&](const Item& item) { return std::invoke(get, item).total.period; });
}

class Annotator {
 public:
  Annotator(const Profile& profile, const Question& question) : profile_(profile), question_(question) {
    if (question.shows_source && profile.reader) source_ = profile.reader->open_sources(true);
  }

  /// False if the subject is no source file of the profile.
  bool gather_file() {
    const std::string& name = answer_.subject = question_.subject;
    if (name.find_first_of("./") == std::string::npos) return false;
    std::error_code ignored;
    const std::string ending = std::filesystem::exists(name, ignored) && name.starts_with('.')
                                   ? std::filesystem::absolute(name, ignored).lexically_normal().string()
                                   : fmt::format("{}{}", name.starts_with('/') ? "" : "/", name);
    Rows<FileId, bool> is_wanted;
    for (const std::string_view file : profile_.files) is_wanted.add(file == name || file.ends_with(ending));
    Part part;
    for_each_place([&](PlaceId place, const Cost& cost, bool /*is_sampled*/, bool is_first) {
      for (const Profile::Frame& frame : profile_.frames_of(place)) {
        const bool is_self = std::exchange(is_first, false);
        if (!is_wanted[frame.file]) continue;
        part.whole.add(stack_, cost, is_self);
        part.lines[{profile_.files[frame.file], frame.line}].add(stack_, cost, is_self);
      }
    });
    if (!part.lines.empty()) parts_.push_back(std::move(part));
    return !parts_.empty();
  }

  void gather_function() {
    const FrameGroups groups(profile_, {});
    const FoundFunction found = find_function(profile_, groups, question_.subject);
    answer_.subject = found.name;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Part> hosts;
    for_each_place([&](PlaceId place, const Cost& cost, bool is_sampled, bool is_first) {
      const Profile::Definition& host = profile_.host_of(place);
      for (std::size_t depth = 0; host.size > 0 && depth < groups.of(place).size(); ++depth) {
        if (!found.groups[groups.of(place)[depth]]) continue;
        const auto [entry, is_new] = hosts.try_emplace({profile_.binary_of(place).rank, host.start});
        Part& part = entry->second;
        if (is_new) part = part_for(host);
        const Profile::Frame& frame = profile_.frames_of(place)[depth];
        const Profile::Definition& own = profile_.definition_of(frame);
        // Debug information describes a function's own clone as if that had it inlined.
        const bool is_copy = own.is_inlined && own.name != host.name;
        if (is_copy && (is_new || !part.inlined.empty())) part.inlined.insert(own.stored_name);
        if (!is_copy) part.inlined.clear();
        if (frame.file != FileId())
          part.lines[{profile_.files[frame.file], frame.line}].add(stack_, cost, is_first && depth == 0);
        // The function may be inlined into itself.
        const bool is_self = is_sampled && part.whole.last_stack != stack_;
        part.whole.add(stack_, cost, is_self);
        // A caller's address lies inside its call.
        if (auto after = part.instructions.upper_bound(profile_.places[place].address);
            after != part.instructions.begin())
          (--after)->second.add(stack_, cost, is_self);
      }
    });
    for (auto& [key, part] : hosts) parts_.push_back(std::move(part));
    const auto is_bare = [](const Part& part) { return part.instructions.empty() && part.lines.empty(); };
    if (std::ranges::all_of(parts_, is_bare))
      throw Error(fmt::format("{}: there is no file with the instructions of {}",
                              parts_.empty() ? profile_.name() : parts_.front().binary, found.name));
    std::ranges::stable_sort(parts_, std::greater(), [](const Part& part) {
      return std::pair(part.inlined.empty(), part.whole.costs.total.period);
    });
  }

  Answer finish() {
    if (!parts_.front().binary.empty()) add_instructions(answer_.add_table("instructions"));
    add_lines(answer_.add_table("lines"));
    Table& table = answer_.add_table("parts");
    const auto column = table.fill_from(parts_);
    column("sym", [](const Part& part) { return part.listing.name; });
    column("dso", &Part::binary);
    column("inlined", [](const Part& part) { return !part.inlined.empty(); });
    add_costs(table, parts_, "", [](const Part& part) { return part.whole.costs; });
    return std::move(answer_);
  }

 private:
  /// `visit` also learns whether the sample lies at the place's address, and whether the place is its innermost. The
  /// two differ where folding has split a place.
  void for_each_place(const std::function<void(PlaceId, const Cost&, bool, bool)>& visit) {
    profile_.for_each_stack([&](const Profile::Root& root, std::span<const PlaceId> stack, const Cost& cost) {
      ++stack_;
      bool is_sampled = true;
      for (std::size_t at = 0; root.event == profile_.chosen_events.front() && at < stack.size(); ++at) {
        const Profile::Place& place = profile_.places[stack[at]];
        is_sampled &= place.host == profile_.places[stack[0]].host && place.offset == profile_.places[stack[0]].offset;
        visit(stack[at], cost, is_sampled, at == 0);
      }
    });
  }

  [[nodiscard]] Part part_for(const Profile::Definition& host) const {
    Part part{profile_.reader->list(host, true), profile_.binaries[host.binary].path};
    for (const ListedInstruction& instruction : part.listing.instructions) part.instructions[instruction.address];
    return part;
  }

  [[nodiscard]] std::optional<std::string> source_at(std::string_view file, std::uint32_t line) const {
    return source_ ? source_(file, line) : std::nullopt;
  }

  void add_lines(Table& table) {
    struct Line {
      std::size_t part;
      Part::Position position;
      Costs costs;
    };
    std::vector<Line> lines;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      std::map<Part::Position, Meter> shown = parts_[index].lines;
      for (const auto& [position, meter] : parts_[index].lines) {
        for (std::uint32_t step = 0; step <= 2 * question_.context_lines; ++step) {
          const Part::Position near(position.first, position.second - question_.context_lines + step);
          if (source_at(near.first, near.second)) shown.try_emplace(near);
        }
      }
      for (const auto& [position, meter] : shown) lines.push_back({index, position, meter.costs});
    }
    const auto column = table.fill_from(lines);
    column("part", &Line::part);
    column("file", [](const Line& line) { return line.position.first; });
    column("line", [](const Line& line) { return line.position.second; });
    column("source", [&](const Line& line) { return source_at(line.position.first, line.position.second); }).is_sparse =
        true;
    add_costs(table, lines, "", &Line::costs);
  }

  void add_instructions(Table& table) {
    struct Charge {
      std::size_t part;
      Costs costs;
      std::uint32_t own_line;
      Costs of_line;
    };
    std::vector<Charge> charges;
    std::vector<ListedInstruction> instructions;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      Part& part = parts_[index];
      for (ListedInstruction& one : part.listing.instructions) {
        const auto own = part.inlined.empty()
                             ? one.lines.end() - 1
                             : std::ranges::find_if(one.lines, [&](const ListedInstruction::Line& line) {
                                 return part.inlined.contains(line.stored_name);
                               });
        if (own == one.lines.end()) continue;
        const auto line = part.lines.find({own->file, own->number});
        charges.push_back({index, part.instructions[one.address].costs, own->number,
                           line == part.lines.end() ? Costs() : line->second.costs});
        one.source = source_at(one.lines.front().file, one.lines.front().number);
        instructions.push_back(std::move(one));
      }
    }
    table.fill_from(charges)("part", &Charge::part);
    add_instruction_columns(table, instructions);
    add_costs(table, charges, "", &Charge::costs);
    table.fill_from(charges)("own_line", [](const Charge& charge) { return nonzero(charge.own_line); });
    add_costs(table, charges, "own_line_", &Charge::of_line);
  }

  const Profile& profile_;
  const Question& question_;
  CodeReader::SourceText source_;
  std::vector<Part> parts_;
  std::uint64_t stack_ = 0;
  Answer answer_;
};

}  // namespace

Answer annotate(const Profile& profile, const Question& question) {
  Annotator annotator(profile, question);
  if (!annotator.gather_file()) annotator.gather_function();
  return annotator.finish();
}

}  // namespace perfsym::core
