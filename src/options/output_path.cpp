#include "options/output_path.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "archive/archive_reader.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

namespace fs = std::filesystem;
using Stores = OutputKind::Stores;

void check_ending(const std::string& path, std::string_view fitting) {
  constexpr std::string_view kWellKnown =
      ".html .htm .svg .png .jpg .pdf .csv .db .sqlite .gz .tgz .zst .xz .bz2 .zip .tar";
  const std::string ending = fs::path(path).extension();
  const auto lists = [&](std::string_view endings) { return std::ranges::count(split(endings, ' '), ending) > 0; };
  if (lists(kWellKnown) && !lists(fitting)) {
    throw UsageError(fmt::format("{}: this output is no {} file{}", path, ending,
                                 fitting.empty() ? "" : fmt::format("; its name may end in {}", fitting)));
  }
}

Stores stored_at(const std::string& path) try {
  if (base_name(path).starts_with("data.") && parse_decimal(base_name(path).substr(5)) && file_exists(path))
    return stored_at(fmt::format("{}/data", folder_of(path)));  // a part of a folder has no header of its own
  InputStream stream(File::open_regular(path));
  if (is_archive(stream)) return Stores::archive;
  return has_recording_magic(stream.peek(8)) ? Stores::recording : Stores::nothing;
} catch (const Error&) {
  return Stores::nothing;
}

void check_is_no_input(const std::string& output, const std::string& input) {
  std::error_code ignored;
  const std::string_view name = base_name(output);
  if ((name == "data" || name.starts_with("data.")) && fs::equivalent(folder_of(output), input, ignored))
    throw Error(output + ": this is part of the input; choose another name for the output");
  if (fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored) && fs::is_regular_file(output, ignored))
    throw Error(output + ": this is the input; choose another name for the output");
}

}  // namespace

std::unique_ptr<OutputFile> OutputPath::open(const OutputKind& kind, std::span<const std::string> inputs) const {
  if (!is_standard_output()) {
    for (const std::string& input : inputs) check_is_no_input(path, input);
    std::error_code ignored;
    const Stores stored = is_typed || !fs::is_symlink(path, ignored) ? stored_at(path) : Stores::nothing;
    if (stored != Stores::nothing && stored != kind.stores) {
      throw Error(fmt::format("{}: this is {}; choose another name for the output", path,
                              stored == Stores::archive ? "an archive" : "a recording"));
    }
    check_ending(path, kind.endings);
  }
  return std::make_unique<OutputFile>(path, OutputRules{kind.is_private, is_typed});
}

CommandLine::Setter OutputPath::setter() {
  return [this](const std::string& typed) {
    if (typed.empty()) throw Error("the value is empty");
    *this = {typed, true};
  };
}

}  // namespace perfsym::core
