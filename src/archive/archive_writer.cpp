#include "archive/archive_writer.h"

#include <fmt/format.h>

#include "archive/manifest.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "files/file_identity.h"

namespace perfsym::core {
namespace {

void add_member(TarWriter& writer, const std::string& name, Bytes content) {
  writer.start_file(name, content.size());
  writer.write(content);
}

void add_member(TarWriter& writer, const std::string& name, const File& file) {
  const std::uint64_t size = file.size();
  writer.start_file(name, size);
  std::vector<std::byte> piece(limits::kMebibyte);
  for (std::uint64_t at = 0; at < size;) {
    const std::size_t got = file.read_at(at, std::span(piece).first(std::min<std::uint64_t>(piece.size(), size - at)));
    if (got == 0) throw Error(file.name() + ": the file shrank while it was read");
    writer.write(Bytes(piece).first(got));
    at += got;
  }
}

/// A relative path of plain characters, which cannot lead out of the folder that it is unpacked in.
std::string harmless_path(std::string_view path) {
  constexpr std::size_t kLongestPart = 200;
  std::string harmless;
  for (const std::string_view part : split(path, '/')) {
    if (part.empty() || part == "." || part == "..") continue;
    harmless += harmless.empty() ? "" : "/";
    for (const char letter : part.substr(0, kLongestPart))
      harmless += letter >= ' ' && letter <= '~' && letter != '\\' ? letter : '_';
  }
  return harmless.empty() ? "_" : harmless;
}

/// Chooses names in the layout of perf's build-id cache, where a file has a place there.
class MemberNames {
 public:
  std::string name_for(const Search& search) {
    const FileRole role = search.request.role;
    const std::string id = search.elf ? search.elf->build_id().hex() : search.request.version;
    const bool has_place = (role == FileRole::binary && search.elf->start().value == 0) || role == FileRole::debug ||
                           role == FileRole::vmlinux || role == FileRole::module || role == FileRole::kallsyms;
    if (!has_place || id.size() < 4)
      return fmt::format("files/{}/{}", others_.try_emplace(search.found.path, others_.size() + 1).first->second,
                         harmless_path(base_name(search.found.path)));
    const std::string& folder = folders.try_emplace(id, harmless_path(search.wanted_for) + '/' + id).first->second;
    std::string_view file = search.wanted_for == kVdsoPath ? "vdso" : "elf";
    if (role == FileRole::debug || role == FileRole::kallsyms) file = name_of(role);
    return fmt::format(".debug/{}/{}", folder, file);
  }

  std::map<std::string, std::string> folders;  ///< By build id.

 private:
  std::map<std::string, std::size_t> others_;  ///< By origin.
};

}  // namespace

std::size_t write_archive(const RecordingFiles& recording, const FileFinder& finder,
                          const std::map<std::string, std::uint64_t>& rewritten_files, TarWriter& writer) {
  Manifest manifest{.recording = {recording.parts.empty() ? "perf.data" : "perf.data/data"},
                    .guest_mount = finder.options().guest_mount,
                    .rewritten_files = rewritten_files};
  for (std::size_t part = 0; part < recording.parts.size(); ++part)
    manifest.recording.push_back(fmt::format("perf.data/data.{}", part));
  MemberNames names;
  std::map<std::string, Bytes> members;
  for (const Search* search : finder.searches()) {
    if (!search->found.content) continue;
    const Bytes content = search->found.content->bytes();
    std::string name = names.name_for(*search);
    // One build can be there twice, once stripped and once not.
    while (!std::ranges::equal(members.try_emplace(name, content).first->second, content)) name += "-other";
    manifest.files.push_back(
        {search->request, search->found.path, name, search->found.has_recorded_inode, search->found.is_proven});
  }
  add_member(writer, std::string(Manifest::kMember), as_bytes(manifest.text()));
  for (const auto& [name, content] : members) add_member(writer, name, content);
  for (const auto& [id, folder] : names.folders)
    writer.add_link(fmt::format(".debug/.build-id/{}/{}", id.substr(0, 2), id.substr(2)), "../../" + folder);
  add_member(writer, manifest.recording.front(), recording.file);
  for (std::size_t index = 0; index < recording.parts.size(); ++index) {
    const RecordingPart& part = recording.parts[index];
    if (part.unpacked) {
      add_member(writer, manifest.recording[index + 1], part.unpacked->bytes());
    } else {
      add_member(writer, manifest.recording[index + 1], File::open_regular(part.path));
    }
  }
  writer.finish();
  return members.size();
}

}  // namespace perfsym::core
