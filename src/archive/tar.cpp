#include "archive/tar.h"

#include <fmt/format.h>
#include <zstd.h>

#include "base/limits.h"
#include "base/shared_library.h"

#if PERFSYM_WITH_ARCHIVES
#include <archive.h>
#include <archive_entry.h>
#endif

namespace perfsym::core {

#if PERFSYM_WITH_ARCHIVES

namespace {

/// libarchive brings an XML parser and ICU, which would double the start-up time of every run.
struct TarLibrary {
  /// Throws MissingPart.
  static const TarLibrary& get() {
    static const TarLibrary instance;
    return instance;
  }

  CarriedLibrary library{parts::kArchives, PERFSYM_ARCHIVES_SONAME};
  PERFSYM_IMPORT_CARRIED(library, archive_error_string);
  PERFSYM_IMPORT_CARRIED(library, archive_free);
  PERFSYM_IMPORT_CARRIED(library, archive_read_new);
  PERFSYM_IMPORT_CARRIED(library, archive_read_support_format_tar);
  PERFSYM_IMPORT_CARRIED(library, archive_read_open);
  PERFSYM_IMPORT_CARRIED(library, archive_read_next_header);
  PERFSYM_IMPORT_CARRIED(library, archive_read_data);
  PERFSYM_IMPORT_CARRIED(library, archive_write_new);
  PERFSYM_IMPORT_CARRIED(library, archive_write_set_format_gnutar);
  PERFSYM_IMPORT_CARRIED(library, archive_write_add_filter_gzip);
  PERFSYM_IMPORT_CARRIED(library, archive_write_add_filter_xz);
  PERFSYM_IMPORT_CARRIED(library, archive_write_set_bytes_in_last_block);
  PERFSYM_IMPORT_CARRIED(library, archive_write_open);
  PERFSYM_IMPORT_CARRIED(library, archive_write_header);
  PERFSYM_IMPORT_CARRIED(library, archive_write_data);
  PERFSYM_IMPORT_CARRIED(library, archive_write_close);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_new);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_free);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_pathname);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_size);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_filetype);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_set_pathname);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_set_symlink);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_set_size);
  PERFSYM_IMPORT_CARRIED(library, archive_entry_set_mode);
};

class LibraryReader final : public TarReader {
 public:
  explicit LibraryReader(InputStream& stream) : stream_(stream) {
    tar_.archive_read_support_format_tar(archive_.get());
    check(tar_.archive_read_open(archive_.get(), this, nullptr, supply, nullptr));
  }

  std::optional<std::pair<std::string, std::uint64_t>> next() override {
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

  void read(const std::function<void(Bytes)>& take) override {
    std::vector<std::byte> piece(limits::kMebibyte);
    while (const auto got = check(tar_.archive_read_data(archive_.get(), piece.data(), piece.size()))) {
      take(Bytes(piece).first(static_cast<std::size_t>(got)));
    }
  }

 private:
  static la_ssize_t supply(archive* /*archive*/, void* self, const void** buffer) {
    auto& reader = *static_cast<LibraryReader*>(self);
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

/// libarchive's own filter writes no checksum before its version 3.7.
class ZstdWriter {
 public:
  explicit ZstdWriter(OutputFile& output)
      : output_(output), context_(ZSTD_createCCtx(), ZSTD_freeCCtx), buffer_(ZSTD_CStreamOutSize(), '\0') {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void write(std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
    for (std::size_t pending = 1; directive == ZSTD_e_end ? pending > 0 : from.pos < from.size;) {
      ZSTD_outBuffer to{buffer_.data(), buffer_.size(), 0};
      pending = ZSTD_compressStream2(context_.get(), &to, &from, directive);
      if (ZSTD_isError(pending) != 0)
        throw Error(fmt::format("cannot write the archive: {}", ZSTD_getErrorName(pending)));
      output_.write({buffer_.data(), to.pos});
    }
  }

 private:
  OutputFile& output_;
  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_;
  std::string buffer_;
};

class LibraryWriter final : public TarWriter {
 public:
  LibraryWriter(Compression compression, OutputFile& output) : output_(output) {
    check(tar_.archive_write_set_format_gnutar(archive_.get()));
    if (compression == Compression::gzip) check(tar_.archive_write_add_filter_gzip(archive_.get()));
    if (compression == Compression::xz) check(tar_.archive_write_add_filter_xz(archive_.get()));
    if (compression == Compression::zstd) zstd_.emplace(output);
    check(tar_.archive_write_set_bytes_in_last_block(archive_.get(), 1));
    check(tar_.archive_write_open(archive_.get(), this, nullptr, deliver, nullptr));
  }

  void start_file(const std::string& name, std::uint64_t size) override { start(name, size, nullptr); }
  void add_link(const std::string& name, const std::string& target) override { start(name, 0, target.c_str()); }
  void finish() override {
    check(tar_.archive_write_close(archive_.get()));
    if (zstd_) zstd_->write({}, ZSTD_e_end);
  }

  void write(Bytes bytes) override {
    for (; !bytes.empty(); bytes = clamped(bytes, limits::kMebibyte)) {
      check(tar_.archive_write_data(archive_.get(), bytes.data(),
                                    std::min<std::size_t>(bytes.size(), limits::kMebibyte)));
    }
  }

 private:
  static la_ssize_t deliver(archive* /*archive*/, void* self, const void* bytes, std::size_t size) {
    auto& writer = *static_cast<LibraryWriter*>(self);
    try {
      const std::string_view piece(static_cast<const char*>(bytes), size);
      writer.zstd_ ? writer.zstd_->write(piece, ZSTD_e_continue) : writer.output_.write(piece);
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      writer.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void start(const std::string& name, std::uint64_t size, const char* link_target) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(tar_.archive_entry_new(),
                                                                         tar_.archive_entry_free);
    tar_.archive_entry_set_pathname(entry.get(), name.c_str());
    tar_.archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    // Stack dumps and kernel addresses are private.
    tar_.archive_entry_set_mode(entry.get(), link_target == nullptr ? AE_IFREG | 0600 : AE_IFLNK | 0777);
    if (link_target != nullptr) tar_.archive_entry_set_symlink(entry.get(), link_target);
    check(tar_.archive_write_header(archive_.get(), entry.get()));
  }

  void check(la_ssize_t result) const {
    if (failure_) std::rethrow_exception(failure_);
    const char* message = result < ARCHIVE_OK ? tar_.archive_error_string(archive_.get()) : nullptr;
    if (result < ARCHIVE_OK)
      throw Error(fmt::format("cannot write the archive: {}", message == nullptr ? "unknown cause" : message));
  }

  const TarLibrary& tar_ = TarLibrary::get();
  OutputFile& output_;
  std::optional<ZstdWriter> zstd_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{tar_.archive_write_new(), tar_.archive_free};
};

}  // namespace

std::unique_ptr<TarReader> TarReader::open(InputStream& stream) { return std::make_unique<LibraryReader>(stream); }

std::unique_ptr<TarWriter> TarWriter::open(Compression compression, OutputFile& output) {
  return std::make_unique<LibraryWriter>(compression, output);
}

#else

std::unique_ptr<TarReader> TarReader::open(InputStream&) { throw MissingPart(parts::kArchives); }
std::unique_ptr<TarWriter> TarWriter::open(Compression, OutputFile&) { throw MissingPart(parts::kArchives); }

#endif

}  // namespace perfsym::core
