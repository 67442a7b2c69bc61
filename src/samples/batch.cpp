#include "samples/batch.h"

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

HeldJob::HeldJob(const Job& original, ViewRef its_view)
    : job(original),
      chunk(std::make_shared<const CopiedRecord>(original.record, *original.chunk)),
      view(std::move(its_view)) {
  job.chunk = chunk.get();
  job.record.body = {chunk->start + abi::kRecordHeaderSize, original.record.body.size()};
}

void Batch::clear() {
  bytes_ = 0;
  jobs_.clear();
  held_.clear();
  made_.clear();
}

void Batch::add(MadeSample sample) {
  const MadeSample& kept = made_.emplace_back(std::move(sample));
  bytes_ += kept.call_chain.size() * sizeof(std::uint64_t);
  jobs_.push_back({.view = kept.view.get(), .made = &kept.sample});
}

}  // namespace perfsym::core
