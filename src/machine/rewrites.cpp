#include "machine/rewrites.h"

#include <fmt/format.h>

#include "machine/recorded_files.h"

namespace perfsym::core {

Rewrites::Rewrites(const Metadata& metadata, const Recording* recording, ImageCatalog& catalog)
    : metadata_(metadata),
      recording_(recording),
      catalog_(catalog),
      is_local_(recording != nullptr && !catalog.finder().is_confined() && catalog.finder().options().symfs.empty() &&
                metadata.first_time != 0 && recorded_system(metadata).looks_like_this_machine()) {}

std::uint64_t Rewrites::time_of_writing(const MmapRecord& mmap, std::uint64_t mapped) {
  const auto stamp = is_local_ ? FileStamp::of(std::string(mmap.path)) : std::nullopt;
  // Without a clock, the recording's file was made a little before its first record, so times come out a little late.
  // With one, that record will not do, as another CPU may have far earlier ones.
  const std::uint64_t first_time = metadata_.clock ? 0 : metadata_.first_time;
  const std::int64_t start =
      metadata_.clock ? static_cast<std::int64_t>(metadata_.clock->wall_time_at(0)) : metadata_.created;
  if (!stamp || static_cast<std::uint32_t>(stamp->inode.number) != static_cast<std::uint32_t>(mmap.inode) ||
      stamp->modified <= start || stamp->modified > metadata_.modified)
    return 0;
  const std::uint64_t time = first_time + static_cast<std::uint64_t>(stamp->modified - start);
  // That error would make a program that was linked during the recording seem to have run before it was finished.
  constexpr std::int64_t kUsualError = 200'000'000;
  const bool is_doubtful = !metadata_.clock && stamp->created > start;
  if (is_doubtful && (stamp->modified - stamp->created < kUsualError || mapped + kUsualError > time)) return 0;
  // What was mapped before the recording has no time.
  if ((mapped == 0 ? metadata_.first_time : mapped) >= time) return 0;
  // The times of a file span more than its records if it is a copy, comes from perf inject, or was used before.
  constexpr std::uint64_t kLargestError = 2'000'000'000;
  if (!last_time_) last_time_ = recording_->time_of_last_record();
  return time <= *last_time_ + (metadata_.clock ? 0 : kLargestError) ? time : 0;
}

const Rewrite* Rewrites::after(const MmapRecord& mmap, const Image& image, std::uint64_t time) {
  if (mmap.inode == 0 || image.kind() != Image::Kind::file) return nullptr;
  const auto [entry, is_new] = by_image_.try_emplace(&image);
  Rewrite& rewrite = entry->second;
  if (is_new) {
    const std::string file = fmt::format("{} {}", mmap.inode, mmap.path);
    const auto noted = catalog_.rewritten_files().find(file);
    rewrite.time = noted != catalog_.rewritten_files().end() ? noted->second : time_of_writing(mmap, time);
    if (rewrite.time == 0) return nullptr;
    catalog_.note_rewritten_file(file, rewrite.time);
    rewrite.earlier =
        &catalog_.add(std::make_unique<LostImage>(Image::Kind::file, image.name(), Reason::file_mismatch));
    rewrite.later = &image;
    catalog_.finder().diagnostics().warn(
        fmt::format("{}: it was overwritten during the recording, so its frames have no names until then; record with "
                    "--buildid-mmap",
                    image.name()));
  }
  return time < rewrite.time ? &rewrite : nullptr;
}

}  // namespace perfsym::core
