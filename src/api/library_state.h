#pragma once

#include <perfsym/perfsym.h>

#include <memory>
#include <mutex>
#include <optional>

#include "machine/recorded_files.h"
#include "session/session.h"
#include "unwind/site_cache.h"

namespace perfsym::core {

/// What a recording and the address spaces taken from it share, or a space and its copies. Safe on any thread.
class LibraryState {
 public:
  LibraryState(const SessionOptions& options, bool opens_recording);

  /// Null without a recording. Hold `lock` while replaying it.
  Session* session() { return session_.get(); }
  CodeKnowledge& code() { return session_ ? session_->code() : *own_code_; }
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(catalog_mutex_); }

  /// These throw std::invalid_argument.
  Mapping make_mapping(std::uint64_t start, std::uint64_t length, std::uint64_t offset, std::string_view path,
                       std::string_view build_id, std::int32_t pid);
  Stack unwind(const AddressSpace& space, std::string_view architecture, std::uint64_t ip,
               std::span<const perfsym_register> registers, Bytes memory);

  /// Adds one for each function at the frame's location, or only for the one at `depth`.
  void add_frames(const StackFrame& frame, std::optional<std::size_t> depth, std::vector<perfsym_frame>& frames);
  /// From now on, mappings are of processes that run here.
  void take_this_machine();
  /// Throws Error if nothing says where it lies.
  AddressSpace kernel_space();

 private:
  std::vector<perfsym_frame> describe(const Location& location);

  std::size_t max_stack_;
  Metadata no_metadata_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<CodeKnowledge> own_code_;
  std::mutex catalog_mutex_;
  RecordedFiles files_;
  bool is_of_this_machine_ = false;
  StringPool build_ids_;
  OnceTable<std::vector<perfsym_frame>> described_;  ///< By location.
  std::mutex caches_mutex_;
  std::vector<std::unique_ptr<SiteCache>> idle_caches_;
};

std::vector<perfsym_mapping> describe_mappings(const AddressSpace& space);

}  // namespace perfsym::core
