#include "image/image.h"

namespace perfsym::core {

ExceptionFrames Image::exception_frames() const {
  const ElfFile* file = binary();
  if (file == nullptr || file->is_relocatable()) return {};
  ExceptionFrames tables{.order = file->order(), .word_size = file->word_size()};
  if (const Section* frames = file->section(".eh_frame")) {
    tables.frames = file->stored_bytes(*frames);
    tables.frames_address = frames->address;
  }
  if (const Segment* index = file->segment_of_type(PT_GNU_EH_FRAME)) {
    tables.index = clamped(file->bytes(), index->offset.value, index->file_size);
    tables.index_address = index->address;
  }
  return tables;
}

}  // namespace perfsym::core
