#include "symbols/source_files.h"

#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "base/text.h"

// libiberty does not install this header.
extern "C" void* md5_buffer(const char* buffer, std::size_t size, void* digest);

namespace perfsym::core {
namespace {

std::string md5_of(std::string_view content) {
  std::array<std::uint32_t, 4> digest{};
  md5_buffer(content.data(), content.size(), digest.data());
  return std::string(as_text(std::as_bytes(std::span(digest))));
}

}  // namespace

std::optional<std::string> SourceFiles::mapped(std::string_view compiled_path) const {
  for (const auto& [old_start, new_start] : symbolizer_.options().source_map) {
    if (!compiled_path.starts_with(old_start)) continue;
    std::string_view rest = compiled_path.substr(old_start.size());
    if (!old_start.empty() && !old_start.ends_with('/') && !rest.empty() && !rest.starts_with('/')) continue;
    if (rest.empty()) return new_start;
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of('/')));
    const std::string inside = std::filesystem::path(rest).lexically_normal();
    if (!symbolizer_.finder().was_confined())
      return new_start + (new_start.ends_with('/') ? "" : "/") + std::string(rest);
    if (!inside.starts_with("../")) return new_start + (new_start.ends_with('/') ? "" : "/") + inside;
  }
  return std::nullopt;
}

std::string SourceFiles::read_content(std::string_view compiled_path) const {
  const auto read = [](const std::string& path) {
    return InputStream(File::open_regular(path)).read_all(limits::kSourceFile);
  };
  if (const std::optional<std::string> path = mapped(compiled_path)) return read(*path);
  const std::string path(compiled_path);
  const std::set<std::string_view> md5s = symbolizer_.md5s_of(path);
  // Whoever made an archive can have it name any file of this machine.
  if (md5s.empty() && symbolizer_.finder().was_confined())
    throw Error(path + ": not read, as an archive names it without a checksum");
  std::string content = read(path);
  if (!md5s.empty() && !md5s.contains(md5_of(content)))
    throw Error(path + ": not shown, as it differs from what was compiled");
  return content;
}

std::optional<std::string> SourceFiles::line(const SourcePosition& position) {
  if (position.file.empty() || position.line == 0) return std::nullopt;
  auto file = files_.find(position.file);
  if (file == files_.end()) {
    file = files_.emplace(position.file, Text()).first;
    auto& [content, starts] = file->second;
    try {
      content = read_content(position.file);
    } catch (const Error& error) {
      diagnostics_.warn(std::string(error.what()) + "; --source-map OLD=NEW says where source files are");
    }
    for (std::string_view rest = without_byte_order_mark(content); !rest.empty(); take_line(rest))
      starts.push_back(static_cast<std::uint32_t>(content.size() - rest.size()));
  }
  const auto& [content, starts] = file->second;
  if (position.line > starts.size()) return std::nullopt;
  std::string_view window = std::string_view(content).substr(starts[position.line - 1], limits::kSourceLine + 1);
  std::string_view text = take_line(window);
  const bool is_cut = text.size() > limits::kSourceLine;
  // The cut goes before the first byte of a character.
  for (bool is_inside = is_cut; is_inside && !text.empty(); text.remove_suffix(1))
    is_inside = (text.back() & 0xc0) == 0x80;
  std::string expanded;
  for (const char c : text) expanded.append(c == '\t' ? 8 - expanded.size() % 8 : 1, c == '\t' ? ' ' : c);
  return printable(expanded) + (is_cut ? "…" : "");
}

}  // namespace perfsym::core
