#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "profile/batch.h"
#include "profile/session.h"

namespace perfsym::core {

/// At the start all workers meet the same few files, and would wait for each in turn while one of them reads it. This
/// has each worker first read those that no other has taken up. Safe on any thread.
class HeadStart {
 public:
  explicit HeadStart(Session& session) : session_(session) {}

  /// Those that the samples of an early batch lie in.
  void load_files_of(const Batch& batch);

 private:
  bool claim(const Image* image);

  Session& session_;
  std::mutex mutex_;
  boost::unordered_flat_set<const Image*> claimed_;
};

}  // namespace perfsym::core
