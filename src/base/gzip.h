#pragma once

#include <libdeflate.h>

#include <memory>
#include <string>
#include <string_view>

namespace perfsym::core {

inline std::string gzipped(std::string_view content, int level = 3) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), content.size()), '\0');
  packed.resize(
      libdeflate_gzip_compress(compressor.get(), content.data(), content.size(), packed.data(), packed.size()));
  return packed;
}

}  // namespace perfsym::core
