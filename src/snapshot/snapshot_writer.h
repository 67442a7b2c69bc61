#pragma once

#include "record/interpreted_stacks.h"
#include "snapshot/snapshot.h"

namespace perfsym::core {

/// The first bytes of an ELF file, without the sections that lie past them. Throws CorruptInput.
ElfFile elf_headers(std::string start, const std::string& name);

/// Makes a snapshot's records from the memory of its process, be that alive or a core.
class SnapshotWriter {
 public:
  using OpenFile = std::function<std::shared_ptr<const ElfFile>(const ListedMapping&, const BuildId&)>;

  /// `mappings` are all that it has, in order. Those of files gain the right to execute if their headers say so.
  SnapshotWriter(Snapshot& snapshot, const Memory& memory, std::uint16_t machine, const RecordWriter::System& system,
                 std::vector<ListedMapping> mappings, const OpenFile& open = {});

  /// The only step for which the threads must not run.
  void copy_stacks();
  void finish();

 private:
  void add_mappings(const OpenFile& open);

  const std::string& copy_stack(std::uint64_t pointer, bool is_main, unsigned depth = 0);
  void find_holder(Snapshot::Thread& thread) const;

  Snapshot& snapshot_;
  const Memory& memory_;
  std::uint16_t machine_;
  RecordWriter::System system_;
  std::vector<ListedMapping> mappings_;
  RecordWriter writer_;
  Diagnostics diagnostics_;
  InterpretedStacks interpreted_{writer_, diagnostics_};
  std::set<std::uint64_t> stack_pointers_;
  std::map<std::uint64_t, std::string> stacks_;
  std::map<std::int32_t, std::vector<std::uint64_t>> interpreted_frames_;
};

}  // namespace perfsym::core
