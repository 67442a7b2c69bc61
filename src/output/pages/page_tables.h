#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "base/numbering.h"
#include "output/json_object.h"
#include "query/frame_groups.h"
#include "query/stack_edits.h"

namespace perfsym::core {

/// A transform whose patterns are built in, and matched here.
struct PageRule {
  std::string option;
  StackEdits edits;
};

/// Unsigned numbers in LEB128.
class alignas(64) PackedColumn {
 public:
  void add(std::uint64_t value) {
    append_uleb(bytes_, value);
    ++count_;
  }
  /// Twice the step from the last such value, less one if it is negative.
  void add_step(std::uint64_t value) {
    const std::uint64_t last = std::exchange(last_, value);
    add(value >= last ? 2 * (value - last) : 2 * (last - value) - 1);
  }
  void add_text(std::string_view text) {
    for (const char byte : text) add(static_cast<unsigned char>(byte));
  }
  /// Its count, and its gzipped bytes in base 64.
  [[nodiscard]] std::string json() const;

 private:
  std::string bytes_;
  std::size_t count_ = 0;
  std::uint64_t last_ = 0;
};

/// A canonical profile as the columns that shared/profile.js reads. Threads may fill different columns at once, but
/// only one may add texts.
class PageTables {
 public:
  explicit PageTables(const Profile& profile) : profile_(profile) { text(""); }

  /// The first frames are those that stand for no stack, each with the number of its group. `groups` must outlive this.
  void add_places(const FrameGroups& groups, std::span<const PageRule> rules);
  /// Each node with samples becomes one without a time.
  void add_nodes(Weight weight, bool as_samples);
  void add_timeline(std::span<const std::uint32_t> counts);

  PackedColumn& column(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return columns_[name];
  }
  /// The number of a text that outlives this.
  std::size_t text(std::string_view content);
  void write_to(JsonObject& data, unsigned jobs) const;

 private:
  void add_frame(GroupId id, const FrameGroup& group, PlaceId place, const Profile::Frame* frame);

  const Profile& profile_;
  std::mutex mutex_;
  std::map<std::string, PackedColumn> columns_;
  HashMap<std::string_view, std::size_t, std::hash<std::string_view>> text_numbers_;
  std::vector<std::string> texts_;
  Numbering<GroupId> functions_;
};

}  // namespace perfsym::core
