#pragma once

#include <map>

#include "base/diagnostics.h"
#include "record/record_writer.h"
#include "runtimes/interpreter.h"

namespace perfsym::core {

/// Knows which processes are interpreters, and puts their frames into records.
class InterpretedStacks {
 public:
  /// Opens the file of a mapping. Throws Error.
  using OpenFile = std::function<std::shared_ptr<const ElfFile>()>;

  InterpretedStacks(RecordWriter& writer, Diagnostics& diagnostics) : writer_(writer), diagnostics_(diagnostics) {}

  /// For each executable mapping of a process, in their order. Returns whether it has become an interpreter.
  bool note_mapping(const Task& task, const ListedMapping& mapping, const OpenFile& open = {});
  /// Returns whether the child is one.
  bool note_fork(std::int32_t parent, std::int32_t child);
  [[nodiscard]] bool is_interpreter(std::int32_t pid) const {
    const auto found = processes_.find(pid);
    return found != processes_.end() && found->second.interpreter;
  }
  /// After an exec or its end.
  void forget(std::int32_t pid) { processes_.erase(pid); }

  /// For `RecordWriter::Sample`, and valid until the next call. The thread must not run meanwhile.
  std::span<const std::uint64_t> read(const RecordWriter::Stamp& stamp, std::int32_t inner_tid, const Memory& memory);

  bool is_enabled = true;

 private:
  struct Process {
    bool has_program = false;
    std::function<std::unique_ptr<Interpreter>()> make;
    std::unique_ptr<Interpreter> interpreter;
    std::map<const Interpreter::Function*, std::uint64_t>
        addresses;  ///< Of those that it has been given a mapping for.
  };
  struct Binary {
    std::vector<Segment> segments;
    InterpreterMaker make;
  };

  const Binary& binary_of(const Task& task, const ListedMapping& mapping, const OpenFile& open);

  RecordWriter& writer_;
  Diagnostics& diagnostics_;
  std::map<std::int32_t, Process> processes_;
  std::map<std::pair<std::string, std::uint64_t>, Binary> binaries_;  ///< By path and inode.
  std::map<Interpreter::Function, std::uint64_t> addresses_;
  std::vector<Interpreter::Frame> frames_;
  std::vector<std::uint64_t> chain_;
};

}  // namespace perfsym::core
