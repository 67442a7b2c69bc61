#pragma once

#include "query/frame_groups.h"
#include "query/question.h"

namespace perfsym::core {

/// What the samples of one row cost.
struct Share {
  FrameGroup code;
  std::vector<Tag::Value> values;  ///< For each facet.
  std::vector<Costs> columns;
  std::size_t column = 0;     ///< With the key `event`, a share has only one of the columns, which is this.
  std::uint64_t penalty = 0;  ///< Of its own samples in the first column.
  std::uint32_t depth = 0;    ///< In a tree.
};

/// The samples that are added up side by side, such as those of each event or of each recording.
struct Columns {
  Columns(const Profile& profile, std::vector<EventId> events, bool are_recordings = false);

  std::vector<Whole> wholes;
  Rows<RootId, std::size_t> of_root;  ///< Their number for none.
};

/// The shares are in no order. `groups` are by `keys`.
std::vector<Share> rank(const Profile& profile, const FrameGroups& groups, const SortKeys& keys,
                        const Columns& columns);
/// The costliest in the first column come first; before that, the earliest if there is a time.
void sort_shares(std::vector<Share>& shares, const SortKeys& keys, Weight weight, bool goes_by_total);

}  // namespace perfsym::core
