#include "symbols/source_files.h"

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {

std::vector<std::string> SourceFiles::read_lines(std::string_view compiled_path) {
  std::string path(compiled_path);
  for (const auto& [old_start, new_start] : map_) {
    if (!compiled_path.starts_with(old_start)) continue;
    const std::string_view rest = compiled_path.substr(old_start.size());
    if (!old_start.empty() && !old_start.ends_with('/') && !rest.empty() && !rest.starts_with('/')) continue;
    path =
        new_start + (rest.empty() || rest.starts_with('/') || new_start.ends_with('/') ? "" : "/") + std::string(rest);
    break;
  }
  std::vector<std::string> lines;
  try {
    const std::string content = InputStream(File::open_regular(path)).read_all(limits::kSourceFile);
    for (std::string_view rest = without_byte_order_mark(content); !rest.empty();) lines.emplace_back(take_line(rest));
  } catch (const Error& error) {
    diagnostics_.warn(std::string(error.what()) + "; --source-map OLD=NEW says where source files are");
  }
  return lines;
}

std::optional<std::string> SourceFiles::line(const SourcePosition& position) {
  if (position.file.empty() || position.line == 0) return std::nullopt;
  auto file = files_.find(position.file);
  if (file == files_.end()) file = files_.emplace(position.file, read_lines(position.file)).first;
  if (position.line > file->second.size()) return std::nullopt;
  std::string expanded;
  for (const char c : file->second[position.line - 1])
    expanded.append(c == '\t' ? 8 - expanded.size() % 8 : 1, c == '\t' ? ' ' : c);
  return printable(expanded);
}

}  // namespace perfsym::core
