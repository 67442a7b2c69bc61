#pragma once

#include "machine/change.h"
#include "machine/recorded_files.h"

namespace perfsym::core {

/// What the host and the guests of one recording share.
struct ReplayContext {
  ReplayContext(const Metadata& recorded, ImageCatalog& images, std::string path)
      : metadata(recorded), catalog(images), files(recorded, images), recording_path(std::move(path)) {}

  const Metadata& metadata;
  ImageCatalog& catalog;
  RecordedFiles files;
  ChangeLog changes;
  std::string recording_path;
};

}  // namespace perfsym::core
