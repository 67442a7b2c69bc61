#include "base/decompressor.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

/// zlib and liblzma describe their buffers in the same way.
template <class Stream, class Step>
std::size_t step_stream(Stream& stream, Bytes& input, std::span<std::byte> output, Step step) {
  using Count = decltype(stream.avail_in);
  const auto offered = static_cast<Count>(std::min<std::size_t>(input.size(), limits::kGibibyte));
  const auto room = static_cast<Count>(std::min<std::size_t>(output.size(), limits::kGibibyte));
  stream.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<std::uint8_t*>(output.data());
  stream.avail_out = room;
  step();
  input = input.subspan(offered - stream.avail_in);
  return room - stream.avail_out;
}

class GzipDecompressor final : public Decompressor {
 public:
  GzipDecompressor() {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecompressor() override { inflateEnd(&stream_); }

  std::size_t decode(Bytes& input, std::span<std::byte> output) override {
    if (complete_ && input.empty()) return 0;
    if (complete_) inflateReset(&stream_);
    return step_stream(stream_, input, output, [&] {
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      complete_ = status == Z_STREAM_END;
      if (!complete_ && status != Z_OK && status != Z_BUF_ERROR) throw CorruptInput("the gzip data is damaged");
    });
  }
  [[nodiscard]] bool is_complete() const override { return complete_; }

 private:
  z_stream stream_{};
  bool complete_ = false;
};

class XzDecompressor final : public Decompressor {
 public:
  XzDecompressor() { start(); }
  ~XzDecompressor() override { lzma_end(&stream_); }

  std::size_t decode(Bytes& input, std::span<std::byte> output) override {
    if (complete_ && input.empty()) return 0;
    if (complete_) start();
    return step_stream(stream_, input, output, [&] {
      const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
      if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
      complete_ = status == LZMA_STREAM_END;
      if (!complete_ && status != LZMA_OK && status != LZMA_BUF_ERROR) throw CorruptInput("the xz data is damaged");
    });
  }
  [[nodiscard]] bool is_complete() const override { return complete_; }

 private:
  void start() {
    if (lzma_stream_decoder(&stream_, limits::kGibibyte, 0) != LZMA_OK) throw std::bad_alloc();
  }

  lzma_stream stream_{};
  bool complete_ = false;
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor() {
    if (!context_) throw std::bad_alloc();
  }

  std::size_t decode(Bytes& input, std::span<std::byte> output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(status) != 0) {
      throw CorruptInput(fmt::format("the zstd data is damaged ({})", ZSTD_getErrorName(status)));
    }
    if (from.pos > 0 || to.pos > 0) complete_ = status == 0;
    input = input.subspan(from.pos);
    return to.pos;
  }
  [[nodiscard]] bool is_complete() const override { return complete_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool complete_ = false;
};

Blob room_for(Bytes input, std::uint64_t size, std::uint64_t best_ratio) {
  if (size > limits::kInflatedSection || size / best_ratio > input.size()) {
    throw CorruptInput(fmt::format("{} compressed bytes claim to inflate to {}", input.size(), size));
  }
  return Blob::allocate(size);
}

}  // namespace

std::optional<Compression> detect_compression(Bytes start) {
  const std::string_view magic = as_text(start);
  if (magic.starts_with("\x1f\x8b")) return Compression::gzip;
  if (magic.starts_with("\xfd\x37zXZ")) return Compression::xz;
  // pzstd starts with a skippable frame.
  if (magic.starts_with("\x28\xb5\x2f\xfd") || magic.starts_with("\x50\x2a\x4d\x18")) return Compression::zstd;
  return std::nullopt;
}

std::unique_ptr<Decompressor> Decompressor::create(Compression format) {
  if (format == Compression::gzip) return std::make_unique<GzipDecompressor>();
  if (format == Compression::xz) return std::make_unique<XzDecompressor>();
  return std::make_unique<ZstdDecompressor>();
}

Blob inflate_zlib(Bytes input, std::uint64_t size) {
  constexpr std::uint64_t kBestDeflateRatio = 1032;
  Blob output = room_for(input, size, kBestDeflateRatio);
  if (size == 0) return output;
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decoder(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decoder) throw std::bad_alloc();
  if (libdeflate_zlib_decompress(decoder.get(), input.data(), input.size(), output.writable().data(), size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    throw CorruptInput("the zlib data is damaged");
  }
  return output;
}

Blob inflate_zstd(Bytes input, std::uint64_t size) {
  constexpr std::uint64_t kBestZstdRatio = 32768;
  Blob output = room_for(input, size, kBestZstdRatio);
  const std::size_t result = ZSTD_decompress(output.writable().data(), size, input.data(), input.size());
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  if (result != size) throw CorruptInput("the zstd data is damaged");
  return output;
}

}  // namespace perfsym::core
