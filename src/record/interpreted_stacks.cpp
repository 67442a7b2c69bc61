#include "record/interpreted_stacks.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/text.h"
#include "files/this_machine.h"
#include "recording/interpreted_code.h"

namespace perfsym::core {

const InterpretedStacks::Binary& InterpretedStacks::binary_of(const Task& task, const ListedMapping& mapping,
                                                              const OpenFile& open) {
  const auto [known, is_new] = binaries_.try_emplace({mapping.path, mapping.inode});
  if (!is_new) return known->second;
  std::shared_ptr<const ElfFile> file;
  try {
    const auto open_live = [&] {
      std::string path = task.path("root") + mapping.path;
      if (!file_exists(path)) path = path_through_process(task.pid, mapping.path, mapping.inode).value_or(mapping.path);
      return std::make_shared<const ElfFile>(
          std::make_shared<const Blob>(Blob::of_file(File::open_regular(path), FileAccess::map)), mapping.path);
    };
    file = open ? open() : open_live();
    known->second = {file->segments(), find_cpython(*file)};
  } catch (const Error& error) {
    if (file) diagnostics_.warn(fmt::format("{}: {}, so only its native frames are shown", mapping.path, error.what()));
  }
  return known->second;
}

bool InterpretedStacks::note_mapping(const Task& task, const ListedMapping& mapping, const OpenFile& open) {
  Process& process = processes_[task.pid];
  if (!is_enabled || process.interpreter || !mapping.path.starts_with('/') || mapping.path.starts_with("//"))
    return false;
  // A program of any name may have one linked in.
  if (std::exchange(process.has_program, true) && base_name(mapping.path).find("python") == std::string_view::npos)
    return false;
  const auto& [segments, make] = binary_of(task, mapping, open);
  const auto code = std::ranges::find_if(segments, [&](const Segment& segment) {
    return segment.type == PT_LOAD && segment.is_executable() &&
           segment.offset.value + segment.file_size > mapping.offset;
  });
  if (!make || code == segments.end()) return false;
  process.make = std::bind_front(make, mapping.start - mapping.offset + code->offset.value - code->address.value);
  process.interpreter = process.make();
  return true;
}

bool InterpretedStacks::note_fork(std::int32_t parent, std::int32_t child) {
  const Process& model = processes_[parent];
  processes_[child] = {model.has_program, model.make, model.make ? model.make() : nullptr};
  return model.make != nullptr;
}

std::span<const std::uint64_t> InterpretedStacks::read(const RecordWriter::Stamp& stamp, std::int32_t inner_tid,
                                                       const Memory& memory) {
  constexpr std::size_t kMostFrames = 2000;  // a record has 64 KiB
  const auto found = processes_.find(stamp.pid);
  if (found == processes_.end() || !found->second.interpreter) return {};
  frames_.clear();
  chain_.clear();
  const bool is_whole =
      found->second.interpreter->read_frames(memory, inner_tid, frames_) && frames_.size() <= kMostFrames;
  for (const auto& [function, line, native_frame] : std::span(frames_).first(std::min(frames_.size(), kMostFrames))) {
    std::uint64_t& address = found->second.addresses[function];
    if (address == 0) {
      address = addresses_.try_emplace(*function, kFirstInterpreted + (addresses_.size() + 1) * kInterpretedSize)
                    .first->second;
      writer_.add_mapping(stamp, {.start = address,
                                  .end = address + kInterpretedSize,
                                  .protection = PROT_READ | PROT_EXEC,
                                  .path = fmt::format("{}{}\t{}\t{}", kInterpretedPath, function->name, function->file,
                                                      function->first_line)});
    }
    chain_.insert(chain_.end(), {address + (line < kInterpretedSize ? line : 0), native_frame});
  }
  if (!is_whole) chain_.insert(chain_.end(), {kUnreadableFrames, 0});
  return chain_;
}

}  // namespace perfsym::core
