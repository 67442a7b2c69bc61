#include "machine/recorded_files.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "machine/change.h"
#include "recording/interpreted_code.h"

namespace perfsym::core {
namespace {

bool is_anonymous(const MmapRecord& mmap) {
  const std::string_view path = mmap.path;
  // A JIT may map a nameless file twice, once to write and once to run. A loader never shares its mappings.
  const bool is_scratch_code = (mmap.flags & MAP_SHARED) != 0 && (mmap.protection & PROT_EXEC) != 0 &&
                               path.ends_with(" (deleted)") && mmap.build_id.empty();
  return is_scratch_code || path.empty() || path == "//anon" || path == "[heap]" || path.starts_with("[stack") ||
         path.starts_with("[anon") || path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage") ||
         path.starts_with("/SYSV") || path.starts_with("/memfd:doublemapper") ||
         path.find("/libhugetlbfs.tmp.") != std::string_view::npos;
}

/// Each mapping of such a file may be of another library.
bool names_zip(std::string_view path) {
  return std::ranges::any_of(std::array{".apk", ".zip", ".jar", ".apex", ".whl", ".pyz"},
                             [&](std::string_view ending) { return path.ends_with(ending); });
}

/// simpleperf makes up such files for what ART compiles. Their symbols are at run-time addresses.
bool is_art_code(std::string_view path) {
  return path.find("_jit_app_cache:") != std::string_view::npos ||
         path.find("_jit_zygote_cache:") != std::string_view::npos;
}

Inode inode_of(const MmapRecord& mmap) {
  // perf inject makes up the generation of its files.
  const std::uint64_t generation = base_name(mmap.path).starts_with("jitted-") ? 0 : mmap.inode_generation;
  return {makedev(mmap.device_major, mmap.device_minor), mmap.inode, static_cast<std::uint32_t>(generation)};
}

}  // namespace

RecordedSystem recorded_system(const Metadata& metadata) {
  return {.hostname = metadata.hostname,
          .os_release = metadata.os_release,
          .architecture = metadata.architecture,
          .finished = metadata.modified,
          .rewritten_files = metadata.rewritten_files};
}

Mapping plain_mapping(const MmapRecord& mmap, ImageCatalog& catalog) {
  return {.start{mmap.start},
          .end{saturating_add(mmap.start, mmap.length)},
          .offset{mmap.offset},
          .path = catalog.keep(mmap.path),
          .protection = mmap.protection,
          .is_shared = (mmap.flags & MAP_SHARED) != 0};
}

RecordedFiles::RecordedFiles(const Metadata& metadata, ImageCatalog& catalog) : metadata_(metadata), catalog_(catalog) {
  for (const RecordedBuildId& entry : metadata.build_ids) add_build_id(entry);
  for (const EmbeddedFile& file : metadata.embedded_files) {
    if (file.kind == EmbeddedFile::Kind::module && file.offset_of_lowest_address)
      module_starts_[file.path] = *file.offset_of_lowest_address;
    if (!file.symbols.empty()) embedded_[file.path].first = &file;
  }
}

void RecordedFiles::add_build_id(const RecordedBuildId& entry) {
  if (entry.id.empty()) return;
  if (entry.in_kernel) {
    // The kernel goes by the path of its vmlinux if the recorder found one.
    const bool is_module = entry.path.starts_with('[') ? entry.path.find("kernel.kallsyms") == std::string::npos
                                                       : base_name(entry.path).find(".ko") != std::string::npos;
    kernel_ids_[{entry.in_guest ? entry.machine : kHostMachine, is_module ? module_name_of(entry.path) : ""}] =
        entry.id;
    return;
  }
  std::vector<BuildId>& ids = user_ids_[{entry.in_guest, entry.path}];
  if (ids.size() < 2 && std::ranges::find(ids, entry.id) == ids.end()) ids.push_back(entry.id);
  catalog_.expect_build_id(entry.path, entry.id);
  if (!last_images_.empty()) last_images_ = {};
}

BuildId RecordedFiles::kernel_build_id(std::int32_t machine) const { return module_build_id(machine, ""); }

BuildId RecordedFiles::module_build_id(std::int32_t machine, std::string_view path) const {
  const auto found = kernel_ids_.find({machine, module_name_of(path)});
  return found == kernel_ids_.end() ? BuildId() : found->second;
}

FileIdentity RecordedFiles::identify(const MmapRecord& mmap, const FileSystem& system) {
  FileIdentity identity{.path = std::string(mmap.path),
                        .system = system,
                        .build_id = mmap.build_id,
                        .inode = inode_of(mmap),
                        .is_32_bit_vdso = mmap.path == kVdsoPath && mmap.start <= UINT32_MAX &&
                                          metadata_.architecture.find("64") != std::string::npos,
                        .offset_in_zip = names_zip(mmap.path) ? std::optional(FileOffset{mmap.offset}) : std::nullopt,
                        .is_recorded = true,
                        .pid = mmap.pid};
  // The mappings that were there before the recording have no generation.
  if (const Inode& inode = identity.inode; inode.generation != 0)
    identity.is_inode_reused =
        first_generations_.try_emplace({inode.device, inode.number}, inode.generation).first->second !=
        inode.generation;
  const auto listed = user_ids_.find({system.is_guest(), identity.is_32_bit_vdso ? "[vdso32]" : identity.path});
  if (identity.build_id.empty() && listed != user_ids_.end()) {
    identity.path_held_several_builds = listed->second.size() > 1;
    if (!identity.path_held_several_builds) identity.build_id = listed->second.front();
  }
  return identity;
}

bool RecordedFiles::set_fileless_image(const MmapRecord& mmap, const FileSystem& system, Mapping& mapping) {
  if (mmap.path == kVdsoPath) mapping.offset = {0};
  if (mmap.path.starts_with(kInterpretedPath)) {
    mapping.image = &catalog_.script_function(mmap.path.substr(kInterpretedPath.size()), kInterpretedSize);
    return true;
  }
  if (mmap.path.ends_with(".dll") && (mmap.protection & PROT_EXEC) != 0) {
    mapping.image = &catalog_.assembly(mmap.path, mmap.pid, mmap.inode);
    return true;
  }
  if (!is_anonymous(mmap) && (!mmap.path.starts_with('[') || mmap.path == kVdsoPath)) return false;
  const bool is_code = (mmap.protection & PROT_EXEC) != 0 && is_anonymous(mmap);
  mapping.image = is_code ? &catalog_.anonymous_code({system, mmap.pid, {mmap.start}}) : &catalog_.data(mmap.path);
  mapping.offset = {mmap.start};
  return true;
}

Mapping RecordedFiles::user_mapping(const MmapRecord& mmap, const FileSystem& system) {
  Mapping mapping = plain_mapping(mmap, catalog_);
  if (set_fileless_image(mmap, system, mapping)) return mapping;
  if (is_art_code(mmap.path) && embedded_.contains(mapping.path)) {
    const Image*& image = art_images_[mapping.path.data()];
    if (image == nullptr) image = &catalog_.add(embedded_image(Image::Kind::generated, mapping.path, mmap));
    mapping.image = image;
    mapping.offset = {mmap.start};
    return mapping;
  }
  // A build maps the same few files tens of thousands of times.
  LastImage& last = last_images_[mapping.path.data()];
  const std::tuple key(inode_of(mmap), mmap.build_id, system.machine, mmap.start <= UINT32_MAX);
  if (last.image == nullptr || last.key != key || names_zip(mmap.path))
    last = {key, &catalog_.file(identify(mmap, system),
                                [&] { return embedded_image(Image::Kind::file, mapping.path, mmap); })};
  if ((mmap.protection & PROT_EXEC) != 0 && !std::exchange(last.knows_code, true))
    last.image->expect_code({mapping.offset, mmap.length});
  mapping.image = last.image;
  return mapping;
}

Mapping RecordedFiles::present_mapping(const MmapRecord& mmap) {
  Mapping mapping = plain_mapping(mmap, catalog_);
  if (set_fileless_image(mmap, {}, mapping)) return mapping;
  if (base_name(mmap.path).starts_with("perf-") && mmap.path.ends_with(".map")) {
    const std::string path(mmap.path);
    const FileStamp stamp = FileStamp::of(path).value_or(FileStamp());
    mapping.image =
        &catalog_.anonymous_code({.chosen_path = path, .state = fmt::format("{} {}", stamp.size, stamp.modified)});
    mapping.offset = {mmap.start};
    return mapping;
  }
  FileIdentity identity = identify(mmap, {});
  identity.is_recorded = false;
  identity.stamp = FileStamp::of(catalog_.finder().options().symfs + identity.path);
  ElfImage& image = catalog_.file(identity);
  image.expect_code({mapping.offset, mmap.length});
  mapping.image = &image;
  return mapping;
}

std::unique_ptr<Image> RecordedFiles::embedded_image(Image::Kind kind, std::string_view name, const MmapRecord& mmap) {
  const auto found = embedded_.find(name);
  if (found == embedded_.end()) return nullptr;
  auto& [file, table] = found->second;
  if (!table) {
    std::vector<Symbol> symbols;
    symbols.reserve(file->symbols.size());
    for (const EmbeddedFile::Symbol& symbol : file->symbols)
      symbols.push_back({symbol.name, {symbol.address}, symbol.size});
    table = std::make_shared<const SymbolTable>(std::move(symbols));
  }
  std::uint64_t shift = 0;
  switch (kind == Image::Kind::generated ? EmbeddedFile::Kind::unknown : file->kind) {
    case EmbeddedFile::Kind::elf:
      // Older files do not say where the lowest address lies; their reader takes it for the start of the mapping.
      shift = file->lowest_address - file->offset_of_lowest_address.value_or(mmap.offset);
      break;
    case EmbeddedFile::Kind::module: shift = mmap.start; break;
    case EmbeddedFile::Kind::symbol_map: shift = mmap.start - mmap.offset; break;
    default: break;
  }
  return std::make_unique<ListedImage>(kind, catalog_.keep(name), table, shift, file->kind == EmbeddedFile::Kind::dex);
}

}  // namespace perfsym::core
