#include "cli/jit_folder.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/output_file.h"
#include "base/text.h"
#include "files/this_machine.h"

namespace perfsym::core {

void keep_jit_file(const std::string& recording, std::string_view path, Bytes content) {
  const std::string folder = jit_folder_of(recording);
  std::error_code ignored;
  if (std::filesystem::is_symlink(folder, ignored)) std::filesystem::remove(folder, ignored);
  mkdir(folder.c_str(), S_IRWXU);
  OutputFile copy(fmt::format("{}/{}", folder, base_name(path)), {.is_private = true});
  copy.write(as_text(content));
  copy.commit();
}

void keep_jit_files(const FileFinder& finder, const std::string& recording) {
  for (const Search* search : finder.searches()) {
    const FileRole role = search->request.role;
    if ((role == FileRole::perf_map || role == FileRole::jitdump) && search->found.content)
      keep_jit_file(recording, search->request.name, search->found.content->bytes());
  }
}

void copy_jit_files(const std::string& original, const std::string& recording) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(jit_folder_of(original), ignored)) {
    if (entry.is_regular_file(ignored))
      keep_jit_file(recording, entry.path().native(),
                    Blob::of_file(File::open_regular(entry.path()), FileAccess::read).bytes());
  }
}

}  // namespace perfsym::core
