#include "machine/recorded_files.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "machine/change.h"

namespace perfsym::core {
namespace {

bool is_anonymous(const MmapRecord& mmap) {
  const std::string_view path = mmap.path;
  // .NET maps its code from a memfd twice, once to write and once to run.
  return path.empty() || path == "//anon" || path == "[heap]" || path.starts_with("[stack") ||
         path.starts_with("[anon") || path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage") ||
         path.starts_with("/SYSV") || path.starts_with("/memfd:doublemapper");
}

}  // namespace

RecordedSystem recorded_system(const Metadata& metadata) {
  return {.hostname = metadata.hostname,
          .os_release = metadata.os_release,
          .architecture = metadata.architecture,
          .finished = metadata.modified};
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

FileIdentity RecordedFiles::identify(const MmapRecord& mmap, const std::optional<std::string>& guest_root) const {
  FileIdentity identity{.path = std::string(mmap.path),
                        .build_id = mmap.build_id,
                        .device = makedev(mmap.device_major, mmap.device_minor),
                        .inode = mmap.inode,
                        .is_32_bit_vdso = mmap.path == "[vdso]" && mmap.start <= UINT32_MAX &&
                                          metadata_.architecture.find("64") != std::string::npos,
                        .pid = mmap.pid,
                        .guest_root = guest_root};
  const auto listed = user_ids_.find({guest_root.has_value(), identity.is_32_bit_vdso ? "[vdso32]" : identity.path});
  if (identity.build_id.empty() && listed != user_ids_.end()) {
    identity.needs_same_inode = listed->second.size() > 1;
    if (!identity.needs_same_inode) identity.build_id = listed->second.front();
  }
  return identity;
}

Mapping RecordedFiles::user_mapping(const MmapRecord& mmap, const std::optional<std::string>& guest_root) {
  Mapping mapping = plain_mapping(mmap, catalog_);
  const bool is_special = mmap.path.starts_with('[') && mmap.path != "[vdso]";
  if (is_anonymous(mmap) || is_special) {
    const bool is_code = (mmap.protection & PROT_EXEC) != 0 && is_anonymous(mmap);
    mapping.image = is_code ? &catalog_.anonymous_code(mmap.pid) : &catalog_.data(mmap.path);
    mapping.offset = {mmap.start};
    return mapping;
  }
  if (mmap.path == "[vdso]") mapping.offset = {0};
  // A build maps the same few files tens of thousands of times.
  const FileKey key{mmap.device_major, mmap.device_minor, mmap.inode, mmap.start <= UINT32_MAX};
  LastImage& last = last_images_[mapping.path.data()];
  if (last.image == nullptr || last.key != key || last.build_id != mmap.build_id || last.guest_root != guest_root) {
    last = {key, mmap.build_id, guest_root, &catalog_.file(identify(mmap, guest_root), [&] {
              return embedded_image(Image::Kind::file, mapping.path, mmap);
            })};
  }
  mapping.image = last.image;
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
  switch (file->kind) {
    case EmbeddedFile::Kind::elf:
      // Older files do not say where the lowest address lies; their reader takes it for the start of the mapping.
      shift = file->lowest_address - file->offset_of_lowest_address.value_or(mmap.offset);
      break;
    case EmbeddedFile::Kind::module: shift = mmap.start; break;
    case EmbeddedFile::Kind::symbol_map: shift = mmap.start - mmap.offset; break;
    default: break;
  }
  return std::make_unique<ListedImage>(kind, catalog_.keep(name), table, shift);
}

}  // namespace perfsym::core
