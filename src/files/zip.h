#pragma once

#include <functional>

#include "base/bytes.h"

namespace perfsym::core {

inline bool is_zip(Bytes start) { return as_text(start).starts_with("PK\3\4"); }

/// The bytes of the first uncompressed member of a zip file that `is_wanted(name, bytes)`. libarchive cannot say where
/// a member lies, and that is all that is needed of one that was mapped. Throws CorruptInput.
Bytes find_zip_member(Bytes zip, const std::function<bool(std::string_view, Bytes)>& is_wanted);

}  // namespace perfsym::core
