#include "base/blob.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <new>

#include "base/address.h"
#include "base/error.h"

namespace perfsym::core {

namespace {

/// Linux aligns anonymous memory for huge pages only if its size is a multiple of theirs.
std::uint64_t mapped_size(std::uint64_t size) {
  constexpr std::uint64_t kHugePage = std::uint64_t{2} << 20U;
  return size < kHugePage ? size : std::max(size, align_up(size, kHugePage));
}

}  // namespace

/// A node in a list that a signal handler may walk at any moment. Nodes are reused, never freed.
struct Blob::Registration {
  static inline std::atomic<Registration*> first{nullptr};

  static Registration* claim() {
    for (Registration* node = first; node != nullptr; node = node->next) {
      if (!node->taken && !node->taken.exchange(true)) return node;
    }
    auto* node = new Registration;
    node->next = first;
    while (!first.compare_exchange_weak(node->next, node)) {
    }
    return node;
  }

  std::atomic<bool> taken{true};
  std::atomic<std::uintptr_t> start{0};
  std::atomic<std::size_t> size{0};
  std::string name;
  Registration* next = nullptr;
};

Blob::~Blob() {
  if (registration_ != nullptr) {
    registration_->size = 0;
    registration_->taken = false;
  }
  if (data_ != nullptr) munmap(data_, backed_by_file_ ? size_ : mapped_size(size_));
}

void Blob::swap(Blob& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(backed_by_file_, other.backed_by_file_);
  std::swap(registration_, other.registration_);
}

Blob Blob::of_file(const File& file, FileAccess access) {
  const std::uint64_t size = file.size();
  if (size == 0) return {};
  void* data =
      access == FileAccess::map ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0) : MAP_FAILED;
  if (data == MAP_FAILED) {
    Blob copy = allocate(size);
    if (file.read_at(0, copy.writable()) != size) throw Error(file.name() + ": the file shrank while it was read");
    return copy;
  }
  Blob blob;
  blob.data_ = static_cast<std::byte*>(data);
  blob.size_ = size;
  blob.backed_by_file_ = true;
  blob.registration_ = Registration::claim();
  blob.registration_->name = file.name();
  blob.registration_->start = reinterpret_cast<std::uintptr_t>(data);
  blob.registration_->size = size;
  return blob;
}

Blob Blob::in_scratch_file(const File& file, std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return {};
  // Reserving the space turns a full disk into an error here, not a signal later.
  const int failure = posix_fallocate(file.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(size));
  if (failure != 0) throw FileError(file.name(), failure);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), static_cast<off_t>(offset));
  if (data == MAP_FAILED) throw FileError(file.name(), errno);
  Blob blob;
  blob.data_ = static_cast<std::byte*>(data);
  blob.size_ = size;
  blob.backed_by_file_ = true;
  return blob;
}

Blob Blob::allocate(std::uint64_t size) {
  if (size == 0) return {};
  void* data =
      mmap(nullptr, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  // Blobs are filled from end to end, and a fault for each small page costs as much as inflating it.
  madvise(data, mapped_size(size), MADV_HUGEPAGE);
  Blob blob;
  blob.data_ = static_cast<std::byte*>(data);
  blob.size_ = size;
  return blob;
}

Blob Blob::copy_of(Bytes bytes) {
  Blob blob = allocate(bytes.size());
  std::copy(bytes.begin(), bytes.end(), blob.data_);
  return blob;
}

void Blob::expect_whole_read() const {
  if (backed_by_file_) madvise(data_, size_, MADV_HUGEPAGE);
}

void Blob::fetch(Bytes part) const {
  // A fault maps all cached pages of such a block.
  constexpr std::size_t kFaultAround = 64 << 10;
  if (!backed_by_file_) return;
  for (std::size_t at = 0; at < part.size(); at += kFaultAround)
    static_cast<void>(*static_cast<const volatile std::byte*>(&part[at]));
}

void Blob::evict(Bytes part) const {
  if (!backed_by_file_ || part.empty()) return;
  static const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto offset = static_cast<std::size_t>(part.data() - data_);
  const std::size_t start = offset / page_size * page_size;
  const std::size_t end = (offset + part.size()) / page_size * page_size;
  if (start < end) madvise(data_ + start, end - start, MADV_DONTNEED);
}

const char* Blob::mapped_file_at(const void* address) {
  for (const Registration* node = Registration::first; node != nullptr; node = node->next) {
    const std::size_t size = node->size;
    if (reinterpret_cast<std::uintptr_t>(address) - node->start < size) return node->name.c_str();
  }
  return nullptr;
}

}  // namespace perfsym::core
