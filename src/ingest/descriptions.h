#pragma once

#include "recording/recording.h"
#include "store/profile.h"
#include "symbols/symbolizer.h"
#include "unwind/rule_book.h"

namespace perfsym::core {

Profile::Event description_of(const Event& event);
/// Without its damage and the times of its samples.
Profile::Recording description_of(const Recording& recording);
/// Adds what may be known only at the end of a recording.
void describe_binary(const Image& image, Symbolizer& symbolizer, Profile::Binary& binary);
Profile::FramePointer frame_pointer_at(const Location& location, RuleBook& rules);

}  // namespace perfsym::core
