#pragma once

#include "recording/recording.h"
#include "store/profile.h"
#include "unwind/rule_book.h"

namespace perfsym::core {

Profile::Event description_of(const Event& event);
/// Without its damage and the times of its samples.
Profile::Recording description_of(const Recording& recording);
Profile::FramePointer frame_pointer_at(const Location& location, RuleBook& rules);

}  // namespace perfsym::core
