#include "samples/job.h"

namespace perfsym::core {
namespace {

class CopiedRecord : public Chunk {
 public:
  CopiedRecord(const Record& record, const Chunk& source)
      : bytes_(record.header(), record.body.data() + record.body.size()) {
    start = bytes_.data();
    offset = source.offset + static_cast<std::uint64_t>(record.header() - source.start);
    where = source.where;
  }

  void evict() const override {}

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace

PendingSample PendingSample::of(MadeSample sample) {
  // Moving a vector leaves its content in place.
  sample.sample.call_chain = Words(std::as_bytes(std::span(sample.call_chain)), std::endian::native);
  const auto made = std::make_shared<const MadeSample>(std::move(sample));
  return {{.view = made->view.get(), .made = &made->sample}, made->sample, &made->view, nullptr, made};
}

HeldSample::HeldSample(const PendingSample& original)
    : pending_(original),
      view_(*original.view),
      chunk_(std::make_shared<const CopiedRecord>(original.job.record, *original.job.chunk)) {
  pending_.job.chunk = chunk_.get();
  pending_.job.record.body = {chunk_->start + abi::kRecordHeaderSize, original.job.record.body.size()};
}

}  // namespace perfsym::core
