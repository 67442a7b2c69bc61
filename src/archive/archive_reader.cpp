#include "archive/archive_reader.h"

#include <fmt/core.h>

#include <set>

#include "archive/manifest.h"
#include "archive/tar.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

class TarReader {
 public:
  explicit TarReader(InputStream& stream) : stream_(stream) {
    tar_.archive_read_support_format_tar(archive_.get());
    check(tar_.archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
  }

  /// The name and size of the next regular file.
  std::optional<std::pair<std::string, std::uint64_t>> next() {
    for (archive_entry* entry = nullptr; check(tar_.archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF;) {
      const char* name = tar_.archive_entry_pathname(entry);
      if (name == nullptr || tar_.archive_entry_filetype(entry) != AE_IFREG) continue;
      const auto size = static_cast<std::uint64_t>(tar_.archive_entry_size(entry));
      total_ += std::min(size, limits::kInflatedRecording + 1);
      if (total_ > limits::kInflatedRecording) throw Error("its members are larger than the limit");
      return std::pair(std::string(name).substr(std::string_view(name).starts_with("./") ? 2 : 0), size);
    }
    return std::nullopt;
  }

  /// Hands over the member's bytes piece by piece.
  void read(const std::function<void(Bytes)>& take) {
    std::vector<std::byte> piece(limits::kMebibyte);
    while (const auto got = check(tar_.archive_read_data(archive_.get(), piece.data(), piece.size()))) {
      take(Bytes(piece).first(static_cast<std::size_t>(got)));
    }
  }

 private:
  static la_ssize_t supply(archive* /*archive*/, void* self, const void** buffer) {
    auto& reader = *static_cast<TarReader*>(self);
    try {
      *buffer = reader.buffer_.data();
      return static_cast<la_ssize_t>(reader.stream_.read_some(reader.buffer_));
    } catch (const std::exception& error) {
      reader.failure_ = error.what();
      return ARCHIVE_FATAL;
    }
  }

  la_ssize_t check(la_ssize_t result) const {
    if (result >= ARCHIVE_OK || result == ARCHIVE_WARN) return std::max<la_ssize_t>(result, ARCHIVE_OK);
    const char* message = tar_.archive_error_string(archive_.get());
    throw Error("the archive is damaged or cut short: " +
                (failure_.empty() && message != nullptr ? message : failure_));
  }

  const TarLibrary& tar_ = TarLibrary::get();
  InputStream& stream_;
  std::vector<std::byte> buffer_{limits::kMebibyte};
  std::string failure_;
  std::uint64_t total_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_{tar_.archive_read_new(), tar_.archive_free};
};

/// The members of an archive, which may come in any order if someone has packed it anew.
struct Members {
  explicit Members(TarReader& reader) {
    constexpr std::uint64_t kAlignment = 1 << 16;
    const File store = File::scratch();
    std::uint64_t stored = 0;
    while (const auto member = reader.next()) {
      const auto& [name, size] = *member;
      if (name == "perf.data" || name.starts_with("perf.data/")) {
        const File& file = recordings[name] = File::scratch();
        reader.read([&](Bytes piece) { file.write(piece); });
        continue;
      }
      // Room is taken as bytes come, not as the header promises.
      store.seek(stored);
      std::uint64_t written = 0;
      reader.read([&](Bytes piece) {
        store.write(piece);
        written += piece.size();
      });
      files[name] = std::make_shared<const Blob>(Blob::in_scratch_file(store, stored, written));
      stored = align_up(stored + written, kAlignment);
    }
  }

  std::map<std::string, File> recordings;
  std::map<std::string, std::shared_ptr<const Blob>> files;
};

template <class Map>
auto& member_named(Map& members, const std::string& name) {
  const auto found = members.find(name);
  if (found == members.end()) throw Error("the archive lacks its member " + name);
  return found->second;
}

}  // namespace

bool is_archive(InputStream& stream) try {
  constexpr std::size_t kMagicOffset = 257;
  return !has_recording_magic(stream.peek(8)) &&
         as_text(clamped(stream.peek(kMagicOffset + 5), kMagicOffset)) == "ustar";
} catch (const CorruptInput& error) {
  throw Error(stream.name() + ": corrupt at byte 0: " + error.what());
}

ArchiveContent read_archive(InputStream& stream) try {
  TarReader reader(stream);
  Members members(reader);
  // The checksum of the compression comes after the end of the tar file.
  for (std::vector<std::byte> rest(1 << 16); stream.read_some(rest) > 0;) {
  }
  if (!members.files.contains(std::string(Manifest::kMember)))
    throw Error("a tar file, but not one that perfsym archive made");
  const Manifest manifest =
      Manifest::parse(as_text(member_named(members.files, std::string(Manifest::kMember))->bytes()));
  ArchiveContent content{.guest_mount = manifest.guest_mount};
  content.recording.name = stream.name();
  for (const std::string& name : manifest.recording) {
    File file = File::duplicate(member_named(members.recordings, name).descriptor(), stream.name());
    (&name == &manifest.recording.front() ? content.recording.file : content.recording.parts.emplace_back()) =
        std::move(file);
  }
  for (const Manifest::Entry& entry : manifest.files)
    content.files[entry.request] = {entry.origin, member_named(members.files, entry.member)};
  return content;
} catch (const Error& error) {
  throw Error(stream.name() + ": " + error.what());
}

}  // namespace perfsym::core
