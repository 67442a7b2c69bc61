#include "image/image_catalog.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "image/copied_text.h"
#include "image/kernel/kernel_images.h"

namespace perfsym::core {

const Image& ImageCatalog::add(std::unique_ptr<Image> image) {
  image->id_ = next_id_++;
  return *images_.emplace_back(std::move(image));
}

const Image& ImageCatalog::find_or_add(const std::string& key, const MakeImage& make) {
  if (const auto found = by_key_.find(key); found != by_key_.end()) return *found->second;
  return *(by_key_[key] = &add(make()));
}

ElfImage& ImageCatalog::file(FileIdentity identity, const MakeImage& make_fallback) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (identity.path.ends_with(kDeleted)) identity.path.resize(identity.path.size() - kDeleted.size());
  const std::string build =
      fmt::format("{}{}{} {}", identity.path, '\0', identity.build_id.hex(), identity.system.machine);
  ElfImage*& known = files_[build + identity.distinction()];
  if (known != nullptr) return *known;
  auto image = std::make_unique<ElfImage>(keep(identity.path), identity, finder_, system_,
                                          make_fallback ? make_fallback() : nullptr);
  ElfImage& added = *(known = image.get());
  add(std::move(image));
  if (identity.build_id.empty()) {
    without_build_id_.emplace(identity.path, &added);
  } else if (identity.inode.number != 0) {
    if (const auto [first, is_new] = first_with_header_id_.try_emplace(build, &added); !is_new) {
      first->second->share_build_id();
      added.share_build_id();
    }
  }
  return added;
}

const Image& ImageCatalog::copy_of_text(const Image& original) {
  return find_or_add(fmt::format("copy {}", original.id()), [&] { return std::make_unique<CopiedText>(original); });
}

std::set<std::string> ImageCatalog::doubts() const {
  std::set<std::string> lines;
  for (const auto& [key, image] : files_) {
    if (const std::string doubt = image->doubt(); !doubt.empty())
      lines.insert(fmt::format("{}: its names may be wrong: {}; record with --buildid-mmap", image->name(), doubt));
  }
  return lines;
}

const Image& ImageCatalog::data(std::string_view name) {
  return find_or_add("data " + std::string(name), [&] { return std::make_unique<DataImage>(keep(name)); });
}

const Image& ImageCatalog::anonymous_code(const PerfMapOwner& owner) {
  const std::string name = owner.chosen_path.empty() ? fmt::format("/tmp/perf-{}.map", owner.pid) : owner.chosen_path;
  return find_or_add(
      fmt::format("{} {} {} {}", name, owner.files.machine, owner.state, static_cast<const void*>(owner.parent)),
      [&] { return std::make_unique<PerfMapImage>(keep(name), owner, finder_, system_); });
}

const Image& ImageCatalog::module(std::string_view path, const BuildId& id, const KernelSources& kernel,
                                  std::uint64_t first_function) {
  return find_or_add(fmt::format("module {} {} {}", static_cast<const void*>(&kernel), id.hex(), path),
                     [&] { return std::make_unique<ModuleImage>(keep(path), id, kernel, first_function); });
}

const Jitdump* ImageCatalog::jitdump(std::string_view path, std::int32_t pid, const std::string& recording_folder) {
  const std::string name(path);
  const auto [entry, is_new] = jitdumps_.try_emplace(fmt::format("{} {}", pid, name));
  if (is_new) {
    const SearchOptions& options = finder_.options();
    FileFinder::Wish wish{.request = {FileRole::jitdump, name, std::to_string(pid)}, .wanted_for = path};
    if (!options.perf_map_folder.empty())
      wish.candidates.emplace_back(fmt::format("{}/{}", options.perf_map_folder, base_name(path)));
    if (system_.still_runs(pid)) wish.candidates.emplace_back(fmt::format("/proc/{}/root{}", pid, path));
    wish.candidates.emplace_back(options.symfs + name);
    wish.candidates.emplace_back(fmt::format("{}/{}", recording_folder, base_name(path)));
    const Search& search = finder_.find(wish);
    try {
      if (!search.found.content) throw Error(search.main_refusal()->detail);
      entry->second =
          Jitdump::parse(search.found.content->bytes(), system_.architecture == "aarch64" ? EM_AARCH64 : EM_X86_64);
      if (!entry->second->damage.empty()) throw Error(entry->second->damage);
    } catch (const Error& error) {
      finder_.diagnostics().warn(fmt::format("{}: {}, so generated code may lack names",
                                             search.found.content ? search.found.path : name, error.what()));
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

void ImageCatalog::expect_build_id(const std::string& path, const BuildId& id) {
  const auto [first, last] = without_build_id_.equal_range(path);
  for (auto entry = first; entry != last; ++entry) entry->second->expect_build_id(id);
  without_build_id_.erase(first, last);
}

}  // namespace perfsym::core
