#pragma once

#include "recording/metadata.h"
#include "recording/record.h"

namespace perfsym::core {

/// Takes in the records that stand for a header, as a pipe has them.
class MetadataRecords {
 public:
  explicit MetadataRecords(Metadata& metadata) : metadata_(metadata) {}

  /// Ignores other records. Throws CorruptInput.
  void read(const Record& record);

  /// Other threads may read the metadata from now on. Later records can only add events and their ids.
  void freeze();

 private:
  void add_event(ByteCursor body);
  void add_ids(ByteCursor body);
  void add_simpleperf_ids(ByteCursor body);
  void describe(const Record& record);
  void join_pieces();

  Metadata& metadata_;
  std::vector<std::byte> pieces_;
  bool is_frozen_ = false;
};

}  // namespace perfsym::core
