#include "image/elf_image.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "elf/elf_symbols.h"
#include "elf/plt.h"
#include "files/debug_search.h"

namespace perfsym::core {

ElfImage::ElfImage(std::string_view name, FileIdentity identity, FileFinder& finder, const RecordedSystem& system,
                   std::unique_ptr<Image> fallback)
    : Image(Kind::file, name),
      identity_(std::move(identity)),
      finder_(finder),
      system_(system),
      fallback_(std::move(fallback)) {}

void ElfImage::expect_build_id(const BuildId& id) {
  const std::lock_guard lock(build_id_mutex_);
  if (identity_.build_id.empty()) identity_.build_id = id;
}

BuildId ElfImage::recorded_build_id() const {
  const std::lock_guard lock(build_id_mutex_);
  return identity_.build_id;
}

BuildId ElfImage::build_id() const { return binary() != nullptr ? binary()->build_id() : recorded_build_id(); }

std::string ElfImage::container_root() const {
  if (identity_.guest_root || !finder_.options().symfs.empty() || !system_.still_runs(identity_.pid)) return {};
  struct stat ours{};
  struct stat theirs{};
  const bool is_shared = stat("/proc/self/ns/mnt", &ours) == 0 &&
                         stat(fmt::format("/proc/{}/ns/mnt", identity_.pid).c_str(), &theirs) == 0 &&
                         ours.st_ino == theirs.st_ino;
  return is_shared ? "" : fmt::format("/proc/{}/root", identity_.pid);
}

std::string ElfImage::root() const {
  const std::string container = container_root();
  return container.empty() ? identity_.guest_root.value_or(finder_.options().symfs) : container;
}

void ElfImage::add_vdso_candidates(FileFinder::Wish& wish) const {
  finder_.add_cached(wish.candidates, wish.build_id, "vdso");
  const bool can_be_checked = !wish.build_id.empty() || system_.looks_like_this_machine();
  if (!can_be_checked || identity_.is_32_bit_vdso || identity_.guest_root) return;
  wish.candidates.emplace_back("the running kernel", [id = wish.build_id]() -> std::optional<FoundFile> {
    const FoundFile file{"[vdso]", std::make_shared<const Blob>(running_vdso())};
    return id.empty() || id.denotes(ElfFile(file.content, file.path).build_id()) ? std::optional(file) : std::nullopt;
  });
}

void ElfImage::add_file_candidates(FileFinder::Wish& wish) const {
  const std::string& path = identity_.path;
  // Without a build id, a file of the host must not stand in for one of a guest.
  if (!identity_.guest_root || !identity_.guest_root->empty() || !wish.build_id.empty()) {
    const std::string top = root();
    wish.candidates.emplace_back(top.empty() || path.starts_with('/') ? top + path : top + '/' + path);
  }
  if (!wish.build_id.empty() && !container_root().empty()) wish.candidates.emplace_back(path);
  finder_.add_cached(wish.candidates, wish.build_id, "elf");
  for (const std::string& folder : finder_.options().binary_folders)
    wish.candidates.emplace_back(fmt::format("{}/{}", folder, base_name(path)));
  finder_.add_by_build_id(wish.candidates, finder_.options().symfs, wish.build_id, "");
  finder_.add_download(wish.candidates, wish.build_id, Debuginfod::Kind::executable, name());
}

void ElfImage::check_inode(const FoundFile& file, bool has_build_id, Attempt& attempt) const {
  struct stat status{};
  if (has_build_id || identity_.inode == 0 || stat(file.path.c_str(), &status) != 0 || status.st_ino == identity_.inode)
    return;
  if (identity_.needs_same_inode) {
    attempt.refusal = Reason::build_id_mismatch;
    attempt.detail = "the recording has several builds at this path, and this mapping is of another inode";
  } else if (status.st_dev == identity_.device && file.path == identity_.path && system_.looks_like_this_machine()) {
    finder_.diagnostics().warn(file.path +
                               ": replaced since it was recorded, and the recording has no build id to check it by");
  }
}

const Search& ElfImage::find_binary() const {
  const BuildId id = recorded_build_id();
  const std::string unstamped =
      identity_.is_32_bit_vdso ? "32-bit" : fmt::format("inode-{:x}-{}", identity_.device, identity_.inode);
  FileFinder::Wish wish{.request = {FileRole::binary, identity_.path, id.empty() ? unstamped : id.hex()},
                        .wanted_for = name(),
                        .build_id = id};
  if (identity_.path == "[vdso]") {
    add_vdso_candidates(wish);
  } else {
    add_file_candidates(wish);
  }
  wish.judge = [&](const FoundFile& file, const ElfFile* /*elf*/, Attempt& attempt) {
    check_inode(file, !id.empty(), attempt);
  };
  const Search& search = finder_.find(wish);
  if (!search.elf && !fallback_) {
    const Attempt* refusal = search.main_refusal();
    finder_.diagnostics().warn(search.reason() == Reason::file_missing
                                   ? fmt::format("{}: not found, so its frames have no names", identity_.path)
                                   : fmt::format("{}: not used: {}", refusal->path, refusal->detail));
  }
  return search;
}

std::optional<ElfAddress> ElfImage::address_of(FileOffset offset) const {
  if (const ElfFile* file = binary()) return file->address_of(offset);
  return fallback_ ? fallback_->address_of(offset) : std::nullopt;
}

const ElfFile* ElfImage::debug_file() const {
  return debug_file_.get([this]() -> const ElfFile* {
    if (binary() == nullptr) return nullptr;
    std::vector<std::string> roots{root()};
    if (!container_root().empty()) roots.emplace_back();
    return find_debug_file(finder_, {*binary(), name(), identity_.path, roots});
  });
}

const SymbolTable& ElfImage::symbol_table() const {
  const auto read = [this] {
    Symbols symbols;
    const ElfFile& file = *binary();
    const ElfFile* separate = file.section(".symtab") == nullptr ? debug_file() : nullptr;
    try {
      if (separate == nullptr) symbols.mini_debug_file = read_mini_debug_file(file);
    } catch (const Error& error) {
      finder_.diagnostics().warn(fmt::format("{}: section .gnu_debugdata: {}", file.path(), error.what()));
    }
    symbols.table = read_elf_symbols(
        std::array<const ElfFile*, 3>{&file, separate == &file ? nullptr : separate, symbols.mini_debug_file.get()});
    return symbols;
  };
  return symbols_.get(read).table;
}

const Symbol* ElfImage::symbol_at(ElfAddress address) const {
  const ElfFile* file = binary();
  if (file == nullptr) return fallback_ ? fallback_->symbol_at(address) : nullptr;
  if (plt_section_at(*file, address) != nullptr) {
    const auto read = [&] {
      auto names = std::make_unique<StringPool>();
      SymbolTable entries = read_plt_symbols(*file, symbol_table(), *names);
      return std::pair(std::move(names), std::move(entries));
    };
    return plt_.get(read).second.find(address);
  }
  const Symbol* symbol = symbol_table().find(address);
  return symbol == nullptr && fallback_ ? fallback_->symbol_at(address) : symbol;
}

std::span<const Symbol> ElfImage::symbols() const {
  if (binary() != nullptr) return symbol_table().all();
  return fallback_ ? fallback_->symbols() : std::span<const Symbol>();
}

}  // namespace perfsym::core
