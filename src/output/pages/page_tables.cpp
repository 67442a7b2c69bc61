#include "output/pages/page_tables.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "base/parallel.h"
#include "output/viewers/gzip.h"
#include "query/call_tree.h"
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

void PageTables::add_frame(const FrameGroup& group, const Profile::Place* place, const SourceFrame& frame) {
  const Image* image = place == nullptr ? nullptr : place->location->image;
  column("title").add(text(group.title));
  column("name").add(place == nullptr ? 0 : text(frame.name.empty() ? group.title : frame.name));
  column("binary").add(image == nullptr ? 0 : text(image->name()));
  column("binaryName").add(place == nullptr ? 0 : text(profile_.binary_of(*place)));
  column("kind").add(
      static_cast<unsigned>(place == nullptr ? CallTree::Kind::unknown : CallTree::kind_of(*place, frame)));
  column("reason").add(place == nullptr || !frame.name.empty() ? 0
                                                               : text(describe(place->resolution->reason_for(frame))));
  column("file").add(text(frame.position.file));
  column("line").add(frame.position.line);
}

void PageTables::add_places(const FrameGroups& groups, std::span<const PageRule> rules) {
  std::deque<FrameMatcher> matchers;
  for (const PageRule& rule : rules) matchers.emplace_back(rule.edits);
  const auto marks_column = [&](std::size_t rule) -> PackedColumn& { return column(fmt::format("rule{}", rule)); };
  const std::uint32_t without_frames = 1 + kEndsWithoutStack.size();
  for (std::uint32_t group = 0; group < without_frames; ++group) {
    add_frame(groups.all()[group], nullptr, {});
    for (std::size_t rule = 0; rule < rules.size(); ++rule) marks_column(rule).add(0);
  }

  HashMap<std::tuple<std::uint32_t, const Image*, const char*, std::uint32_t, CallTree::Kind, Reason>, std::size_t>
      numbers;
  PackedColumn& lengths = column("placeLength");
  PackedColumn& members = column("placeFrame");
  std::vector<FrameMatcher::Marks> marks;
  for (std::uint32_t index = 0; index < profile_.places.size(); ++index) {
    const Profile::Place& place = profile_.places[index];
    lengths.add(place.frames().size());
    for (std::size_t depth = place.frames().size(); depth-- > 0;) {
      const SourceFrame& frame = place.frames()[depth];
      const std::uint32_t group = groups.of(index)[depth];
      const auto [known, is_new] =
          numbers.try_emplace({group, place.location->image, frame.position.file.data(), frame.position.line,
                               CallTree::kind_of(place, frame), place.resolution->reason_for(frame)},
                              without_frames + numbers.size());
      members.add(known->second);
      if (!is_new) continue;
      add_frame(groups.all()[group], &place, frame);
      for (std::size_t rule = 0; rule < rules.size(); ++rule) {
        matchers[rule].mark(*place.location, *place.resolution, marks);
        marks_column(rule).add(marks[depth]);
      }
    }
  }
}

void PageTables::add_nodes(Weight weight, bool as_samples) {
  PackedColumn& parents = column("parent");
  PackedColumn& items = column("item");
  PackedColumn& stacks = column("stack");
  PackedColumn& weights = column("weight");
  for (std::uint32_t index = 0; index < profile_.nodes.size(); ++index) {
    const Profile::Node& node = profile_.nodes[index];
    parents.add_step(node.is_root() ? 0 : node.parent + 1);
    items.add(node.item);
    if (!as_samples || node.self.samples == 0) continue;
    stacks.add_step(index);
    weights.add(node.self.by(weight));
  }
}

std::vector<Profile::Span> PageTables::add_timeline(std::span<const std::uint32_t> counts) {
  // Canonical nodes are in the order of their parents, and then of their places.
  const std::vector<Profile::Node>& nodes = profile_.nodes;
  std::vector<std::uint32_t> first_child(nodes.size() + 1, static_cast<std::uint32_t>(nodes.size()));
  for (std::size_t index = nodes.size(); index-- > 0 && !nodes[index].is_root();)
    first_child[nodes[index].parent] = static_cast<std::uint32_t>(index);
  for (std::size_t index = nodes.size(); index-- > 0;)
    first_child[index] = std::min(first_child[index], first_child[index + 1]);

  const std::vector<std::uint32_t> roots = profile_.root_of_each_node();
  std::vector<Profile::Span> spans = profile_.spans(roots);
  PackedColumn& stacks = column("stack");
  PackedColumn& weights = column("weight");
  PackedColumn& times = column("time");
  for (const std::vector<Profile::TimedSample>& piece : profile_.timeline) {
    for (const Profile::TimedSample& timed : piece) {
      const auto leaf = std::ranges::lower_bound(nodes.begin() + first_child[timed.caller],
                                                 nodes.begin() + first_child[timed.caller + 1], timed.place, {},
                                                 &Profile::Node::item);
      stacks.add(timed.place == Profile::TimedSample::kNoPlace ? timed.caller
                                                               : static_cast<std::uint64_t>(leaf - nodes.begin()));
      weights.add(timed.period);
      times.add_step(timed.time - spans[profile_.roots[roots[timed.caller]].recording].first);
    }
  }
  PackedColumn& merged = column("count");
  for (const std::uint32_t count : counts) merged.add(count);
  return spans;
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
