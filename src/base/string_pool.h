#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include <array>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

namespace perfsym::core {

/// Keeps one copy of each text for as long as it lives, so equal texts have equal `data()`. Each ends in a NUL.
class StringPool {
 public:
  std::string_view intern(std::string_view text) {
    const Entry wanted{std::hash<std::string_view>()(text), text};
    Shard& shard = shards_[wanted.hash % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    if (const auto found = shard.index.find(wanted); found != shard.index.end()) return found->text;
    return shard.index.insert({wanted.hash, shard.texts.emplace_back(text)}).first->text;
  }

 private:
  /// Names are long, so each is hashed once, and outside the lock.
  struct Entry {
    friend bool operator==(const Entry&, const Entry&) = default;
    friend std::size_t hash_value(const Entry& entry) { return entry.hash; }

    std::size_t hash;
    std::string_view text;
  };
  struct Shard {
    std::mutex mutex;
    std::deque<std::string> texts;
    boost::unordered_flat_set<Entry> index;
  };

  std::array<Shard, 32> shards_;
};

}  // namespace perfsym::core
