#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "code/code_knowledge.h"
#include "samples/batch.h"

namespace perfsym::core {

/// At the start all workers meet the same few files, and would wait for each in turn while one of them reads it. This
/// shares those files out, also to workers that a short recording has no batch for. Safe on any thread.
class HeadStart {
 public:
  explicit HeadStart(CodeKnowledge& code) : code_(code) {}

  /// Those that the samples of an early batch lie in.
  void note_files_of(const Batch& batch);
  /// Reads noted files until each has been taken up by some worker.
  void load_files();
  /// Whether all files that were noted so far have been read.
  [[nodiscard]] bool is_done() const { return unread_ == 0; }

 private:
  CodeKnowledge& code_;
  std::atomic<std::size_t> unread_ = 0;
  std::mutex mutex_;
  boost::unordered_flat_set<const Image*> noted_;
  std::deque<const Location*> waiting_;
};

}  // namespace perfsym::core
