#include "archive/archive_writer.h"

#include <fmt/core.h>

#include "archive/manifest.h"
#include "archive/tar.h"
#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

class TarWriter {
 public:
  TarWriter(const std::string& compression, OutputFile& output) : output_(output) {
    check(tar_.archive_write_set_format_gnutar(archive_.get()));
    check(tar_.archive_write_add_filter_by_name(archive_.get(), compression.c_str()));
    check(tar_.archive_write_set_bytes_in_last_block(archive_.get(), 1));
    check(tar_.archive_write_open(archive_.get(), this, nullptr, deliver, nullptr));
  }

  void add(const std::string& name, Bytes content) {
    start(name, content.size());
    write(content);
  }

  void add(const std::string& name, const File& file) {
    const std::uint64_t size = file.size();
    start(name, size);
    std::vector<std::byte> piece(limits::kMebibyte);
    for (std::uint64_t at = 0; at < size;) {
      const std::size_t got =
          file.read_at(at, std::span(piece).first(std::min<std::uint64_t>(piece.size(), size - at)));
      if (got == 0) throw Error(file.name() + ": the file shrank while it was read");
      write(Bytes(piece).first(got));
      at += got;
    }
  }

  void add_link(const std::string& name, const std::string& target) { start(name, 0, target.c_str()); }
  void finish() { check(tar_.archive_write_close(archive_.get())); }

 private:
  static la_ssize_t deliver(archive* /*archive*/, void* self, const void* bytes, std::size_t size) {
    auto& writer = *static_cast<TarWriter*>(self);
    try {
      writer.output_.write({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      writer.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void start(const std::string& name, std::uint64_t size, const char* link_target = nullptr) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(tar_.archive_entry_new(),
                                                                         tar_.archive_entry_free);
    tar_.archive_entry_set_pathname(entry.get(), name.c_str());
    tar_.archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    // Stack dumps and kernel addresses are private.
    tar_.archive_entry_set_mode(entry.get(), link_target == nullptr ? AE_IFREG | 0600 : AE_IFLNK | 0777);
    if (link_target != nullptr) tar_.archive_entry_set_symlink(entry.get(), link_target);
    check(tar_.archive_write_header(archive_.get(), entry.get()));
  }

  void write(Bytes bytes) {
    for (; !bytes.empty(); bytes = clamped(bytes, limits::kMebibyte)) {
      check(tar_.archive_write_data(archive_.get(), bytes.data(),
                                    std::min<std::size_t>(bytes.size(), limits::kMebibyte)));
    }
  }

  void check(la_ssize_t result) const {
    if (failure_) std::rethrow_exception(failure_);
    const char* message = result < ARCHIVE_OK ? tar_.archive_error_string(archive_.get()) : nullptr;
    if (result < ARCHIVE_OK)
      throw Error(fmt::format("cannot write the archive: {}", message == nullptr ? "unknown cause" : message));
  }

  const TarLibrary& tar_ = TarLibrary::get();
  OutputFile& output_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{tar_.archive_write_new(), tar_.archive_free};
};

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
    const bool has_place = role == FileRole::binary || role == FileRole::debug ||
                           (role >= FileRole::vmlinux && role <= FileRole::kallsyms);
    if (!has_place || id.size() < 4)
      return fmt::format("files/{}/{}", ++others_, harmless_path(base_name(search.found.path)));
    const std::string& folder = folders.try_emplace(id, harmless_path(search.wanted_for) + '/' + id).first->second;
    std::string_view file = search.wanted_for == "[vdso]" ? "vdso" : "elf";
    if (role == FileRole::debug || role == FileRole::kallsyms) file = name_of(role);
    return fmt::format(".debug/{}/{}", folder, file);
  }

  std::map<std::string, std::string> folders;  ///< By build id.

 private:
  std::size_t others_ = 0;
};

}  // namespace

std::size_t write_archive(const RecordingFiles& recording, const FileFinder& finder, const std::string& compression,
                          OutputFile& output) {
  Manifest manifest{.recording = {recording.parts.empty() ? "perf.data" : "perf.data/data"},
                    .guest_mount = finder.options().guest_mount};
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
    manifest.files.push_back({search->request, search->found.path, name});
  }
  TarWriter writer(compression, output);
  writer.add(std::string(Manifest::kMember), as_bytes(manifest.text()));
  for (const auto& [name, content] : members) writer.add(name, content);
  for (const auto& [id, folder] : names.folders)
    writer.add_link(fmt::format(".debug/.build-id/{}/{}", id.substr(0, 2), id.substr(2)), "../../" + folder);
  writer.add(manifest.recording.front(), recording.file);
  for (std::size_t part = 0; part < recording.parts.size(); ++part)
    writer.add(manifest.recording[part + 1], recording.parts[part]);
  writer.finish();
  return members.size();
}

}  // namespace perfsym::core
