#include "output/pages/page_tables.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "base/gzip.h"
#include "base/parallel.h"
#include "output/pages/palette.h"
#include "query/frame_matcher.h"

namespace perfsym::core {

std::string PackedColumn::json() const {
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  const std::string packed = gzipped(bytes_, 1);
  std::string text = fmt::format(R"([{},")", count_);
  text.reserve(text.size() + packed.size() * 4 / 3 + 4);
  std::copy(Digits(packed.data()), Digits(packed.data() + packed.size()), std::back_inserter(text));
  return std::move(text += "\"]");
}

std::size_t PageTables::text(std::string_view content) {
  const auto [entry, is_new] = text_numbers_.try_emplace(content, texts_.size());
  if (is_new) texts_.push_back(json_string(printable(content)));
  return entry->second;
}

void PageTables::add_frame(GroupId id, const FrameGroup& group, PlaceId place, const Profile::Frame* frame) {
  const Profile::Definition* own = frame == nullptr ? nullptr : &profile_.definition_of(*frame);
  column("function").add(functions_.of(id, [](std::uint32_t) {}));
  column("title").add(text(group.title));
  column("name").add(own == nullptr ? 0 : text(own->name.empty() ? group.title : own->name));
  column("binary").add(own == nullptr ? 0 : text(profile_.binaries[own->binary].path));
  column("kind").add(
      text(name_of(own == nullptr ? CallTree::Kind::unknown : CallTree::kind_of(profile_, place, *frame))));
  column("detail").add(
      own == nullptr ? 0 : text(own->name.empty() ? describe(own->reason) : profile_.function_of(*frame).binary));
  column("file").add(own == nullptr ? 0 : text(profile_.files[frame->file]));
  column("line").add(own == nullptr ? 0 : frame->line);
}

void PageTables::add_places(const FrameGroups& groups, std::span<const PageRule> rules) {
  std::deque<FrameMatcher> matchers;
  for (const PageRule& rule : rules) matchers.emplace_back(rule.edits);
  const auto marks_column = [&](std::size_t rule) -> PackedColumn& { return column(fmt::format("rule{}", rule)); };
  const std::uint32_t without_frames = 1 + kEndsWithoutStack.size();
  for (std::uint32_t group = 0; group < without_frames; ++group) {
    add_frame(GroupId{group}, groups.all()[GroupId{group}], kNoPlace, nullptr);
    for (std::size_t rule = 0; rule < rules.size(); ++rule) marks_column(rule).add(0);
  }
  Numbering<std::tuple<GroupId, BinaryId, FileId, std::uint32_t, CallTree::Kind, Reason>> numbers;
  PackedColumn& lengths = column("placeLength");
  PackedColumn& members = column("placeFrame");
  for (const PlaceId place : profile_.places.ids()) {
    lengths.add(groups.of(place).size());
    for (std::size_t depth = groups.of(place).size(); depth-- > 0;) {
      const Profile::Frame& frame = profile_.frames_of(place)[depth];
      const Profile::Definition& own = profile_.definition_of(frame);
      const GroupId group = groups.of(place)[depth];
      const auto define = [&](std::uint32_t) {
        add_frame(group, groups.all()[group], place, &frame);
        for (std::size_t rule = 0; rule < rules.size(); ++rule)
          marks_column(rule).add(matchers[rule].marks_of(profile_, frame));
      };
      members.add(without_frames + numbers.of({group, own.binary, frame.file, frame.line,
                                               CallTree::kind_of(profile_, place, frame), own.reason},
                                              define));
    }
  }
}

void PageTables::add_nodes(Weight weight, bool as_samples) {
  PackedColumn& parents = column("parent");
  PackedColumn& items = column("item");
  PackedColumn& stacks = column("stack");
  PackedColumn& weights = column("weight");
  for (const NodeId id : profile_.nodes.ids()) {
    const Profile::Node& node = profile_.nodes[id];
    parents.add_step(node.is_root() ? 0 : index_of(node.parent) + 1);
    items.add(node.item);
    if (!as_samples || node.self.samples == 0) continue;
    stacks.add_step(index_of(id));
    weights.add(node.self.by(weight));
  }
}

void PageTables::add_timeline(std::span<const std::uint32_t> counts) {
  // Canonical nodes are in the order of their parents, and then of their places.
  const std::vector<Profile::Node>& nodes = profile_.nodes;
  std::vector<std::uint32_t> first_child(nodes.size() + 1, static_cast<std::uint32_t>(nodes.size()));
  for (std::size_t index = nodes.size(); index-- > 0 && !nodes[index].is_root();)
    first_child[index_of(nodes[index].parent)] = static_cast<std::uint32_t>(index);
  for (std::size_t index = nodes.size(); index-- > 0;)
    first_child[index] = std::min(first_child[index], first_child[index + 1]);
  const Rows<NodeId, RootId> roots = profile_.root_of_each_node();
  PackedColumn& stacks = column("stack");
  PackedColumn& weights = column("weight");
  PackedColumn& times = column("time");
  for (const std::vector<Profile::Sample>& piece : profile_.timeline) {
    for (const Profile::Sample& sample : piece) {
      const std::uint32_t caller = index_of(sample.caller);
      const auto leaf =
          std::ranges::lower_bound(nodes.begin() + first_child[caller], nodes.begin() + first_child[caller + 1],
                                   sample.place, {}, &Profile::Node::place);
      stacks.add(sample.place == kNoPlace ? caller : static_cast<std::uint64_t>(leaf - nodes.begin()));
      weights.add(sample.period);
      times.add_step(sample.time - profile_.recordings[profile_.roots[roots[sample.caller]].recording].first_time);
    }
  }
  PackedColumn& merged = column("count");
  for (const std::uint32_t count : counts) merged.add(count);
}

void PageTables::write_to(JsonObject& data, unsigned jobs) const {
  std::vector<std::string> packed(columns_.size());
  const auto column_at = [&](std::size_t index) {
    return std::next(columns_.begin(), static_cast<std::ptrdiff_t>(index));
  };
  parallel_for(packed.size(), jobs, [&](std::size_t index) { packed[index] = column_at(index)->second.json(); });
  JsonObject columns;
  for (std::size_t index = 0; index < packed.size(); ++index)
    columns.raw(column_at(index)->first, std::exchange(packed[index], {}));
  data.raw("texts", fmt::format("[{}]", fmt::join(texts_, ","))).raw("columns", columns.str());
}

}  // namespace perfsym::core
