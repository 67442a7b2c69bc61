#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

namespace perfsym::core {

/// Open addressing: inserting moves the elements, and their order means nothing.
template <class Key, class Value, class Hash = boost::hash<Key>>
using HashMap = boost::unordered_flat_map<Key, Value, Hash>;

}  // namespace perfsym::core
