#include "image/image_catalog.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "image/copied_text.h"
#include "image/jit/assembly.h"
#include "image/jit/script_function.h"
#include "image/kernel/kernel_images.h"

namespace perfsym::core {

void ImageCatalog::begin_recording(RecordedSystem system) {
  for (const auto& [key, image] : std::exchange(files_, {})) {
    earlier_files_[origin_ + key] = image;
    if (const BuildId id = image->settled_build_id(); !id.empty())
      earlier_files_[id.hex().append(image->name())] = image;
  }
  without_build_id_.clear();
  first_with_header_id_.clear();
  origin_ = finder_.is_confined() ? fmt::format("archive {}:", systems_.size())
                                  : fmt::format("host {} {}:", system.hostname, system.os_release);
  systems_.push_back(std::move(system));
}

ElfImage* ImageCatalog::earlier_file(const FileIdentity& identity, const std::string& key) const {
  if (const auto same = earlier_files_.find(origin_ + key);
      same != earlier_files_.end() && same->second->holds_for(system()))
    return same->second;
  // On this machine, an inode may show that the header's build id is of another file.
  const bool trusts_id = !identity.build_id.empty() && !identity.offset_in_zip &&
                         (identity.inode.number == 0 || finder_.is_confined() || !system().looks_like_this_machine());
  const auto built = trusts_id ? earlier_files_.find(identity.build_id.hex() + identity.path) : earlier_files_.end();
  return built == earlier_files_.end() ? nullptr : built->second;
}

const KernelSources& ImageCatalog::kernel_sources(KernelIdentity identity) {
  for (auto [known, end] = kernels_.equal_range(origin_); known != end; ++known) {
    if (known->second.identity() == identity) return known->second;
  }
  return kernels_
      .emplace(std::piecewise_construct, std::tie(origin_),
               std::forward_as_tuple(std::move(identity), finder_, system()))
      ->second;
}

const Image& ImageCatalog::kernel(const KernelSources& sources) {
  return find_or_add(fmt::format("kernel {}", static_cast<const void*>(&sources)),
                     [&] { return std::make_unique<KernelImage>(sources); });
}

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
  const std::string key = build + identity.distinction();
  ElfImage*& known = files_[key];
  if (known != nullptr) return *known;
  known = earlier_files_.empty() ? nullptr : earlier_file(identity, key);
  if (known == nullptr) {
    auto image = std::make_unique<ElfImage>(keep(identity.path), identity, finder_, system(),
                                            make_fallback ? make_fallback() : nullptr);
    known = image.get();
    add(std::move(image));
  }
  ElfImage& added = *known;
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
  return find_or_add(fmt::format("{}{}{} {} {} {}", origin_, system().jit_folder, name, owner.files.machine,
                                 owner.state, static_cast<const void*>(owner.parent)),
                     [&] { return std::make_unique<PerfMapImage>(keep(name), owner, finder_, system()); });
}

const Image& ImageCatalog::module(std::string_view path, const BuildId& id, const KernelSources& kernel,
                                  std::uint64_t first_function) {
  return find_or_add(fmt::format("module {} {} {}", static_cast<const void*>(&kernel), id.hex(), path),
                     [&] { return std::make_unique<ModuleImage>(keep(path), id, kernel, first_function); });
}

const Image& ImageCatalog::script_function(std::string_view description, std::uint64_t size) {
  return find_or_add(fmt::format("script {}", description), [&] {
    std::vector<std::string_view> parts = split(description, '\t');
    parts.resize(3);
    return std::make_unique<ScriptFunction>(keep(parts[1]), Symbol{keep(parts[0]), {0}, size},
                                            parse_decimal(parts[2]).value_or(0));
  });
}

const Image& ImageCatalog::assembly(std::string_view path, std::int32_t pid, std::uint64_t inode) {
  return find_or_add(fmt::format("assembly {} {}", inode, path),
                     [&] { return std::make_unique<AssemblyImage>(keep(path), pid, inode, finder_); });
}

const Jitdump* ImageCatalog::jitdump(std::string_view path, std::int32_t pid, const std::string& recording_folder) {
  const std::string name(path);
  const auto [entry, is_new] = jitdumps_.try_emplace(fmt::format("{}{} {}", origin_, pid, name));
  if (is_new) {
    const SearchOptions& options = finder_.options();
    FileFinder::SearchPlan plan{.request = {FileRole::jitdump, name, std::to_string(pid)}, .wanted_for = path};
    for (const std::string& folder : {options.perf_map_folder, system().jit_folder}) {
      if (!folder.empty()) plan.candidates.emplace_back(fmt::format("{}/{}", folder, base_name(path)));
    }
    if (system().still_runs(pid)) plan.candidates.emplace_back(fmt::format("/proc/{}/root{}", pid, path));
    plan.candidates.emplace_back(options.symfs + name);
    plan.candidates.emplace_back(fmt::format("{}/{}", recording_folder, base_name(path)));
    const Search& search = finder_.find(plan);
    try {
      if (!search.found.content) throw Error(search.main_refusal()->detail);
      entry->second =
          Jitdump::parse(search.found.content->bytes(), system().architecture == "aarch64" ? EM_AARCH64 : EM_X86_64);
      if (options.follows_jitdumps)
        growing_dumps_.emplace_back(&*entry->second, File::open_regular(search.found.path), 0);
      if (!entry->second->damage.empty()) throw Error(entry->second->damage);
    } catch (const Error& error) {
      finder_.diagnostics().warn(fmt::format("{}: {}, so generated code may lack names",
                                             search.found.content ? search.found.path : name, error.what()));
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

void ImageCatalog::read_on(const Jitdump& dump) {
  for (auto& [growing, file, seen] : growing_dumps_) {
    if (growing != &dump) continue;
    // A buffered dump ends within a record for long stretches.
    const std::uint64_t size = file.size();
    const std::uint64_t start = dump.read_size;
    if (std::exchange(seen, size) == size || size <= start) continue;
    const auto more = std::make_shared<std::vector<std::byte>>(size - start);
    growing->append(Bytes(*more).first(file.read_at(start, *more)));
    if (dump.read_size > start) hold(more);
  }
}

void ImageCatalog::expect_build_id(const std::string& path, const BuildId& id) {
  const auto [first, last] = without_build_id_.equal_range(path);
  for (auto entry = first; entry != last; ++entry) entry->second->expect_build_id(id);
  without_build_id_.erase(first, last);
}

}  // namespace perfsym::core
