#pragma once

#include "machine/change.h"
#include "machine/recorded_files.h"
#include "machine/rewrites.h"
#include "recording/recording.h"

namespace perfsym::core {

/// What the host and the guests of one recording share.
struct ReplayContext {
  /// `source` is null where mappings come from a program or from text.
  ReplayContext(const Metadata& recorded, ImageCatalog& images, const Recording* source = nullptr)
      : metadata(recorded),
        catalog(images),
        files(recorded, images),
        rewrites(recorded, source, images),
        recording(source),
        recording_path(source == nullptr ? "" : source->name()) {}

  const Metadata& metadata;
  ImageCatalog& catalog;
  RecordedFiles files;
  Rewrites rewrites;
  ChangeLog changes;
  const Recording* recording;
  std::string recording_path;
};

}  // namespace perfsym::core
