#include "diagnosis/map_source.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "diagnosis/pasted_text.h"
#include "samples/sample_source.h"

namespace perfsym::core {
namespace {

class RecordedMaps : public MapSource {
 public:
  RecordedMaps(Recording& recording, Machines& machines, CodeKnowledge& code)
      : recording_(recording), machines_(machines), code_(code) {}

  [[nodiscard]] std::string name() const override { return recording_.name(); }
  CodeKnowledge& code() override { return code_; }
  void replay(const Observer& observer) override {
    machines_.changes().observe(observer);
    replay_mappings(recording_, machines_);
  }

 private:
  Recording& recording_;
  Machines& machines_;
  CodeKnowledge& code_;
};

class PastedMaps : public MapSource {
 public:
  PastedMaps(File file, const SearchOptions& search, std::int32_t pid)
      : name_(file.name()), code_(search), machines_(metadata_, code_.catalog) {
    const std::string text = InputStream(std::move(file)).read_all(limits::kInflatedFile);
    if (has_recording_magic(as_bytes(text))) throw Error(name_ + ": this is a recording; give it with -i");
    pasted_ = PastedEvents::parse(text, pid);
    const auto complaint = [&](const PastedEvents::UnreadableLine& line) {
      return fmt::format("{}:{}: this looks like an event, but cannot be read: {}", name_, line.number,
                         line.text.substr(0, 160));
    };
    if (pasted_.events.empty())
      throw Error(pasted_.unreadable.empty() ? name_ + ": it has no mmap event and no line of /proc/PID/maps"
                                             : complaint(pasted_.unreadable.front()));
    for (const auto& line : pasted_.unreadable) code_.diagnostics.warn(complaint(line));
    for (const auto& line : pasted_.guessed)
      code_.diagnostics.warn(fmt::format("{}:{}: this line seems to go on in the next, and its path is taken for {}",
                                         name_, line.number, line.text));
  }

  [[nodiscard]] std::string name() const override { return name_; }
  CodeKnowledge& code() override { return code_; }
  void replay(const Observer& observer) override {
    machines_.changes().observe(observer);
    for (PastedEvents::Event& event : pasted_.events) {
      if (auto* mmap = std::get_if<MmapRecord>(&event.record)) {
        mmap->path = event.name;
        machines_.host().on_mmap(*mmap, event.time);
      } else if (auto* comm = std::get_if<CommRecord>(&event.record)) {
        comm->name = event.name;
        machines_.host().on_comm(*comm, event.time);
      } else {
        machines_.host().on_fork(std::get<TaskRecord>(event.record), event.time);
      }
    }
  }

 private:
  std::string name_;
  Metadata metadata_;
  CodeKnowledge code_;
  Machines machines_;
  PastedEvents pasted_;
};

}  // namespace

std::unique_ptr<MapSource> MapSource::of_recording(Recording& recording, Machines& machines, CodeKnowledge& code) {
  return std::make_unique<RecordedMaps>(recording, machines, code);
}

std::unique_ptr<MapSource> MapSource::of_text(const std::string& path, const SearchOptions& search, std::int32_t pid) {
  return std::make_unique<PastedMaps>(path == "-" ? File::duplicate(STDIN_FILENO, "standard input") : File::open(path),
                                      search, pid);
}

std::string mapping_text(const Mapping& mapping) {
  return fmt::format("{:#x}-{:#x} {} @{:#x} {}", mapping.start.value, mapping.end.value, permissions_of(mapping),
                     mapping.file_offset(), printable(mapping.path));
}

std::string owner_text(std::int32_t machine, std::int32_t pid, std::string_view comm) {
  const std::string guest = machine == kHostMachine ? "" : fmt::format("guest {}: ", machine);
  if (pid == kKernelPid) return guest + "kernel";
  return fmt::format("{}process {}{}", guest, pid, comm.empty() ? "" : " (" + printable(comm) + ")");
}

}  // namespace perfsym::core
