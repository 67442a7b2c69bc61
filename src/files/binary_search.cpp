#include "files/binary_search.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "files/cache.h"
#include "files/zip.h"

namespace perfsym::core {
namespace {

/// The device is left out: overlays and btrfs give stat another than they give the kernel's events, and overlays may
/// put their layer into the number's upper half.
bool is_inode(const Inode& recorded, const Inode& found) {
  return static_cast<std::uint32_t>(recorded.number) == static_cast<std::uint32_t>(found.number) &&
         (recorded.generation == 0 || found.generation == 0 || recorded.generation == found.generation);
}

/// The bytes from the last ELF header that starts a page at or before `offset`.
Bytes elf_file_holding(Bytes container, std::uint64_t offset) {
  constexpr std::uint64_t kPage = 4096;
  for (std::uint64_t page = std::min<std::uint64_t>(offset, container.size()) / kPage; page > 0; --page) {
    if (const Bytes rest = clamped(container, page * kPage); as_text(rest).starts_with(ELFMAG)) return rest;
  }
  return {};
}

class BinarySearch {
 public:
  BinarySearch(FileFinder& finder, const RecordedSystem& system, const FileIdentity& identity,
               const std::optional<MappedCode>& code)
      : finder_(finder),
        system_(system),
        identity_(identity),
        code_(code),
        path_(identity.path.substr(0, identity.path.find("!/"))),
        is_local_(!identity.system.is_guest() && !finder.is_confined() && system.looks_like_this_machine()),
        is_alive_(is_local_ && system.still_runs(identity.pid)) {}

  FoundBinary run() {
    found_.root = identity_.system.is_guest() ? identity_.system.guest_root : finder_.options().symfs;
    if (found_.root.empty() && is_alive_ && has_own_root(identity_.pid)) {
      found_.root = fmt::format("/proc/{}/root", identity_.pid);
      found_.is_root_private = true;
    }
    weigh_build_id();
    const BuildId& id = identity_.build_id;
    const std::string unstamped = identity_.is_32_bit_vdso
                                      ? "32-bit"
                                      : fmt::format("inode-{:x}-{}", identity_.inode.device, identity_.inode.number);
    FileFinder::SearchPlan plan{
        .request = {FileRole::binary, identity_.path, id.empty() ? unstamped : id.hex(), identity_.distinction()},
        .wanted_for = identity_.path,
        .build_id = id,
        .candidates = identity_.path == kVdsoPath ? vdso_candidates() : file_candidates(),
        .judge = [this](const FoundFile& file, const ElfFile* elf, Attempt& attempt) { judge(file, *elf, attempt); },
        .compare_inode = [this](FoundFile& file) { compare_inode(file); },
        .choose_zip_member =
            [this](Bytes zip) { return is_zip(zip) || identity_.offset_in_zip ? zip_member(zip) : Bytes(); }};
    found_.search = &finder_.find(plan);
    found_.is_build_id_wrong = id_doubt_ == Doubt::wrong;
    return found_;
  }

 private:
  enum class Doubt : std::uint8_t { none, unproven, wrong };

  [[nodiscard]] bool is_vouched_for() const { return !found_.root.empty() && !found_.is_root_private; }

  void compare_inode(FoundFile& file) const {
    file.has_recorded_inode = identity_.inode.number != 0 && file.stamp &&
                              is_inode(identity_.inode, file.stamp->inode) &&
                              (!is_local_ || system_.finished == 0 || file.stamp->modified <= system_.finished);
    file.is_proven = file.has_recorded_inode && (identity_.build_id.empty() || id_doubt_ != Doubt::none);
  }

  /// If the file that the header's id was read from is not the mapped one, that id says nothing.
  void weigh_build_id() try {
    if (!is_local_ || identity_.build_id.empty() || identity_.inode.number == 0) return;
    const File file = File::open_regular(path_);
    const FileStamp stamp = file.stamp();
    const bool came_later =
        system_.finished != 0 && (stamp.changed > system_.finished || stamp.created >= system_.finished);
    if (came_later || is_inode(identity_.inode, stamp.inode)) return;
    const ElfFile elf(std::make_shared<const Blob>(Blob::of_file(file, finder_.options().access)), path_);
    if (!identity_.build_id.denotes(elf.build_id())) return;
    // perf does look into containers, and they often hold the same builds as their host.
    const bool is_certain = system_.finished != 0 && stamp.inode.device == identity_.inode.device;
    id_doubt_ = is_certain && !is_vouched_for() ? Doubt::wrong : Doubt::unproven;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the search reports what is wrong with that file
  }

  [[nodiscard]] std::vector<Candidate> vdso_candidates() const {
    std::vector<Candidate> candidates;
    finder_.add_cached(candidates, identity_.build_id, "vdso");
    const bool can_be_checked = !identity_.build_id.empty() || is_local_;
    if (!can_be_checked || identity_.is_32_bit_vdso || identity_.system.is_guest()) return candidates;
    candidates.emplace_back("the running kernel", [&id = identity_.build_id]() -> std::optional<FoundFile> {
      const FoundFile file{std::string(kVdsoPath), std::make_shared<const Blob>(running_vdso())};
      return id.empty() || id.denotes(running_vdso_build_id()) ? std::optional(file) : std::nullopt;
    });
    return candidates;
  }

  [[nodiscard]] std::vector<Candidate> file_candidates() const {
    const BuildId& id = identity_.build_id;
    const std::string& root = found_.root;
    std::vector<Candidate> candidates;
    // Without a build id, a file of the host must not stand in for one of a guest.
    if (!identity_.system.is_guest() || !root.empty() || !id.empty())
      candidates.emplace_back(root.empty() || path_.starts_with('/') ? root + path_ : root + '/' + path_);
    if (found_.is_root_private) candidates.emplace_back(path_);
    finder_.add_cached(candidates, id, "elf");
    if (const std::string& cache = finder_.options().cache_folder;
        !cache.empty() && !id.empty() && file_exists(kept_binary_path(cache, id)))
      candidates.emplace_back(kept_binary_path(cache, id));
    if (is_alive_) {
      candidates.emplace_back("the running process", [this]() -> std::optional<FoundFile> {
        const auto path = path_through_process(identity_.pid, path_, identity_.inode.number);
        return path ? std::optional(FoundFile{*path}) : std::nullopt;
      });
    }
    for (const std::string& folder : finder_.options().binary_folders)
      candidates.emplace_back(fmt::format("{}/{}", folder, base_name(path_)));
    finder_.add_by_build_id(candidates, finder_.options().symfs, id, "");
    if (id_doubt_ != Doubt::wrong) finder_.add_download(candidates, id, Debuginfod::Kind::executable, identity_.path);
    return candidates;
  }

  [[nodiscard]] Bytes zip_member(Bytes zip) const {
    // simpleperf names the member, and counts offsets from its start.
    const std::string_view named =
        std::string_view(identity_.path).substr(std::min(identity_.path.size(), path_.size() + 2));
    const std::uint64_t offset = identity_.offset_in_zip.value_or(code_ ? code_->offset : FileOffset()).value;
    // Android's loader takes a library from any page of any file.
    if (!is_zip(zip)) return elf_file_holding(zip, offset);
    return find_zip_member(zip, [&](std::string_view name, Bytes member) {
      return named.empty() ? offset - static_cast<std::uint64_t>(member.data() - zip.data()) < member.size()
                           : name == named;
    });
  }

  /// Why a file that the build id does not speak against is still not the mapped one, or "".
  [[nodiscard]] std::string objection_to(const FoundFile& file, const ElfFile& elf) const {
    if (file.is_proven) return "";
    if (id_doubt_ == Doubt::wrong) {
      return fmt::format("inode {} was mapped, and the recorder took the build id from another file at that path",
                         identity_.inode.number);
    }
    const bool is_at_own_path = file.path == found_.root + path_ || file.path == path_;
    if (identity_.build_id.empty() && is_at_own_path && file.stamp) {
      if (identity_.stamp && !identity_.stamp->is_same_state(*file.stamp)) return "it has changed since it was mapped";
      if (is_local_ && !is_vouched_for() && identity_.inode.number != 0) {
        return is_inode(identity_.inode, file.stamp->inode)
                   ? "it was written to after the recording"
                   : fmt::format("it has replaced inode {}, which was mapped, and there is no build id to check it by",
                                 identity_.inode.number);
      }
    }
    if (code_ && !has_code(elf)) return "it holds only debug information";
    if (code_ && identity_.is_recorded && path_ == identity_.path && !file.has_recorded_inode &&
        !could_be_mapped(elf, *code_))
      return fmt::format("its code does not lie at {:#x}+{:#x}, which was mapped", code_->offset.value, code_->length);
    return "";
  }

  void judge(const FoundFile& file, const ElfFile& elf, Attempt& attempt) const {
    if (identity_.path_held_several_builds && identity_.inode.number != 0 && !file.is_proven) {
      attempt.refusal = Reason::build_id_mismatch;
      attempt.detail = "the recording has several builds at this path, and this mapping is of another inode";
    } else if (attempt.detail = objection_to(file, elf); !attempt.detail.empty()) {
      attempt.refusal = Reason::file_mismatch;
    } else if (id_doubt_ == Doubt::unproven && !file.is_proven && !is_vouched_for()) {
      attempt.detail = "another inode was mapped, and the recorder may have taken the build id from this one";
    }
  }

  FileFinder& finder_;
  const RecordedSystem& system_;
  const FileIdentity& identity_;
  const std::optional<MappedCode>& code_;
  std::string path_;  ///< Without the name of a zip file's member.
  bool is_local_;     ///< The recording is of the machine that this runs on.
  bool is_alive_;
  Doubt id_doubt_ = Doubt::none;
  FoundBinary found_;
};

}  // namespace

FoundBinary find_binary(FileFinder& finder, const RecordedSystem& system, const FileIdentity& identity,
                        const std::optional<MappedCode>& code) {
  return BinarySearch(finder, system, identity, code).run();
}

}  // namespace perfsym::core
