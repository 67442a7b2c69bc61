#include "archive/archive_reader.h"

#include "archive/manifest.h"
#include "archive/tar.h"
#include "base/error.h"
#include "base/interruption.h"

namespace perfsym::core {
namespace {

/// The members of an archive, which may come in any order if someone has packed it anew.
struct Members {
  explicit Members(TarReader& reader) {
    constexpr std::uint64_t kAlignment = 1 << 16;
    const File store = File::scratch();
    std::uint64_t stored = 0;
    while (const auto member = reader.next()) {
      check_interruption();
      const auto& [name, size] = *member;
      if (name == "perf.data" || name == "perf.data/data") {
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
  Members members(*TarReader::open(stream));
  // The checksum of the compression comes after the end of the tar file.
  for (std::vector<std::byte> rest(1 << 16); stream.read_some(rest) > 0;) {
  }
  if (stream.was_cut()) throw Error("the archive is cut short, so its checksum is missing");
  if (!members.files.contains(std::string(Manifest::kMember)))
    throw Error("a tar file, but not one that perfsym archive made");
  const Manifest manifest =
      Manifest::parse(as_text(member_named(members.files, std::string(Manifest::kMember))->bytes()));
  ArchiveContent content{.guest_mount = manifest.guest_mount, .rewritten_files = manifest.rewritten_files};
  content.recording.name = stream.name();
  for (const std::string& name : manifest.recording) {
    if (&name == &manifest.recording.front()) {
      content.recording.file = File::duplicate(member_named(members.recordings, name).descriptor(), stream.name());
    } else {
      const std::shared_ptr<const Blob>& part = member_named(members.files, name);
      content.recording.parts.push_back({name, part->bytes().size(), part});
    }
  }
  for (const Manifest::Entry& entry : manifest.files)
    content.files[entry.request] = {entry.origin, member_named(members.files, entry.member), std::nullopt,
                                    entry.has_recorded_inode, entry.is_proven};
  return content;
} catch (const Error& error) {
  throw Error(stream.name() + ": " + error.what());
}

}  // namespace perfsym::core
