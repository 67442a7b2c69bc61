#include "image/kernel/kernel_sources.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::string_view kRunningKallsyms = "/proc/kallsyms";

bool is_module_file_name(std::string_view name) {
  return name.ends_with(".ko") || name.ends_with(".ko.gz") || name.ends_with(".ko.xz") || name.ends_with(".ko.zst");
}

}  // namespace

std::string KernelSources::version() const { return identity_.build_id.hex(); }

bool KernelSources::has_running_build_id() const {
  return !identity_.is_guest && !identity_.build_id.empty() && identity_.build_id.denotes(running_kernel_build_id());
}

bool KernelSources::owns_root() const {
  if (!identity_.root.empty()) return true;
  return !identity_.is_guest &&
         (identity_.build_id.empty() ? system_.looks_like_this_machine() : has_running_build_id());
}

const ElfFile* KernelSources::vmlinux() const {
  return vmlinux_.get([this] {
    const BuildId& id = identity_.build_id;
    const std::string& root = identity_.root;
    const std::string& chosen = identity_.chosen.vmlinux;
    FileFinder::SearchPlan plan{
        .request = {FileRole::vmlinux, identity_.name, version()}, .wanted_for = identity_.name, .build_id = id};
    if (!chosen.empty()) plan.candidates.emplace_back(chosen);
    if (!chosen.empty() && !root.empty()) plan.candidates.emplace_back(root + '/' + chosen);
    if (!id.empty() || (owns_root() && identity_.chosen.kallsyms.empty() && !identity_.is_guest)) {
      for (const char* pattern :
           {"{}/usr/lib/debug/boot/vmlinux-{}", "{}/usr/lib/debug/boot/vmlinux-{}.debug",
            "{}/usr/lib/debug/lib/modules/{}/vmlinux", "{}/lib/modules/{}/build/vmlinux", "{}/boot/vmlinux-{}"}) {
        plan.candidates.emplace_back(fmt::format(fmt::runtime(pattern), root, system_.os_release));
      }
    }
    if (!id.empty()) {
      plan.candidates.emplace_back("vmlinux");
      plan.candidates.emplace_back(root + "/boot/vmlinux");
      finder_.add_by_build_id(plan.candidates, root, id, ".debug");
      finder_.add_cached(plan.candidates, id, "elf");
      if (identity_.chosen.kallsyms.empty())
        finder_.add_download(plan.candidates, id, Debuginfod::Kind::debug_file, identity_.name);
    }
    plan.judge = [](const FoundFile& /*found*/, const ElfFile* file, Attempt& attempt) {
      if (file->section(".symtab") == nullptr) attempt = {attempt.path, Reason::file_unreadable, "it has no symbols"};
    };
    const Search& search = finder_.find(plan);
    if (!chosen.empty() && !search.elf) {
      finder_.diagnostics().warn(
          fmt::format("{}: not used: {}", search.main_refusal()->path, search.main_refusal()->detail));
    }
    return search.elf.get();
  });
}

void KernelSources::judge_kallsyms(const FoundFile& file, Attempt& attempt) const {
  const std::string_view text = as_text(file.content->bytes());
  if (Kallsyms::is_restricted(text)) {
    attempt = {attempt.path, Reason::kallsyms_restricted, "all its addresses are 0"};
    return;
  }
  // Without a build id, the same name and release do not prove the same kernel. The same address does, as KASLR draws
  // it anew.
  const bool needs_proof =
      file.path == kRunningKallsyms && identity_.chosen.kallsyms != kRunningKallsyms && identity_.build_id.empty();
  if (needs_proof && Kallsyms::address_of(text, identity_.reference_symbol) != identity_.reference_address) {
    attempt = {attempt.path, Reason::no_kernel_symbols,
               "the recording has no build id of its kernel, and is from another boot"};
  }
}

const Search& KernelSources::kallsyms_search() const {
  return *kallsyms_search_.get([this] {
    FileFinder::SearchPlan plan{.request = {FileRole::kallsyms, identity_.name, version()},
                                .wanted_for = identity_.name};
    if (!identity_.chosen.kallsyms.empty()) {
      plan.candidates.emplace_back(identity_.chosen.kallsyms);
    } else {
      if (!identity_.embedded_kallsyms.empty()) {
        plan.candidates.emplace_back("the recording", [this] {
          return FoundFile{"the recording",
                           std::make_shared<const Blob>(Blob::copy_of(as_bytes(identity_.embedded_kallsyms)))};
        });
      }
      if (!identity_.saved_kallsyms.empty()) plan.candidates.emplace_back(identity_.saved_kallsyms);
      if (identity_.reference_address != 0) {
        // perf saves kallsyms once for each kernel, so the running one knows the modules better.
        const bool may_be_running =
            identity_.build_id.empty() ? system_.looks_like_this_machine() : has_running_build_id();
        if (may_be_running && !identity_.is_guest) plan.candidates.emplace_back(std::string(kRunningKallsyms));
        finder_.add_cached(plan.candidates, identity_.build_id, "kallsyms");
      }
    }
    plan.judge = [this](const FoundFile& file, const ElfFile* /*elf*/, Attempt& attempt) {
      judge_kallsyms(file, attempt);
    };
    return &finder_.find(plan);
  });
}

const Kallsyms* KernelSources::kallsyms() const {
  const auto& table = kallsyms_.get([this]() -> std::optional<Kallsyms> {
    const Search& search = kallsyms_search();
    if (search.found.content) {
      std::optional<Kallsyms> parsed(as_text(search.found.content->bytes()));
      if (parsed->unreadable_lines() > 0) {
        finder_.diagnostics().warn(fmt::format("{}: skipped {} not of the form ADDRESS TYPE NAME", search.found.path,
                                               counted(parsed->unreadable_lines(), "line")));
      }
      return parsed;
    }
    const Attempt* refusal = search.main_refusal();
    if (search.reason() == Reason::kallsyms_restricted || search.reason() == Reason::file_unreadable) {
      finder_.diagnostics().warn(
          fmt::format("{}: {}, so kernel frames have no names; read it as root, or lower kernel.kptr_restrict",
                      refusal->path, refusal->detail));
    } else if (vmlinux() == nullptr) {
      finder_.diagnostics().warn(
          identity_.chosen.kallsyms.empty()
              ? fmt::format("{}: no symbols of this kernel were found; give --{}kallsyms or --{}vmlinux",
                            identity_.name, identity_.is_guest ? "guest" : "", identity_.is_guest ? "guest" : "")
              : identity_.chosen.kallsyms + ": not found, so kernel frames have no names");
    }
    return std::nullopt;
  });
  return table ? &*table : nullptr;
}

const std::multimap<std::string, std::string>& KernelSources::installed_modules() const {
  return installed_modules_.get([this] {
    // A guest's release is not recorded, so all of its modules are looked at.
    const std::string folder = identity_.root + "/lib/modules/" + (identity_.is_guest ? "" : system_.os_release);
    std::set<std::string> paths;
    std::error_code ignored;
    if (identity_.is_guest || (!system_.os_release.empty() && system_.os_release.find('/') == std::string::npos)) {
      std::filesystem::recursive_directory_iterator entry(
          folder, std::filesystem::directory_options::skip_permission_denied, ignored);
      for (; entry != std::filesystem::recursive_directory_iterator(); entry.increment(ignored)) {
        if (is_module_file_name(entry->path().native())) paths.insert(entry->path());
      }
    }
    std::multimap<std::string, std::string> modules;
    for (const std::string& path : paths) modules.emplace(module_name_of(path), path);
    return modules;
  });
}

const ElfFile* KernelSources::module_file(std::string_view path, const BuildId& id) const {
  FileFinder::SearchPlan plan{
      .request = {FileRole::module, identity_.name + std::string(path), id.hex()}, .wanted_for = path, .build_id = id};
  if (!finder_.is_confined() && (!id.empty() || owns_root())) {
    if (path.starts_with('/')) plan.candidates.emplace_back(identity_.root + std::string(path));
    finder_.add_cached(plan.candidates, id, "elf");
    const auto [first, last] = installed_modules().equal_range(module_name_of(path));
    // Of two files of one name, only a build id can tell which was loaded.
    for (auto entry = first; entry != last && (!id.empty() || std::next(first) == last); ++entry)
      plan.candidates.emplace_back(entry->second);
    finder_.add_by_build_id(plan.candidates, identity_.root, id, ".debug");
    finder_.add_download(plan.candidates, id, Debuginfod::Kind::debug_file, path);
  }
  plan.judge = [](const FoundFile& /*found*/, const ElfFile* file, Attempt& attempt) {
    if (!file->is_relocatable()) attempt = {attempt.path, Reason::file_unreadable, "not a kernel module"};
  };
  const Search& search = finder_.find(plan);
  if (!search.elf && search.reason() != Reason::file_missing) {
    finder_.diagnostics().warn(
        fmt::format("{}: not used: {}", search.main_refusal()->path, search.main_refusal()->detail));
  }
  return search.elf.get();
}

const SymbolTable* KernelSources::module_symbols(std::string_view path, const BuildId& id) const {
  const std::string name = module_name_of(path);
  const Kallsyms::Module* listed = kallsyms() == nullptr ? nullptr : kallsyms()->module(name);
  const SymbolTable* symbols = listed == nullptr ? nullptr : &listed->symbols;
  const std::string& origin = kallsyms_search().found.path;
  constexpr std::string_view kSuffix = kRunningKallsyms;
  if (symbols == nullptr || id.empty() || !origin.ends_with(kSuffix)) return symbols;
  const std::string note_path =
      fmt::format("{}/sys/module/{}/notes/.note.gnu.build-id", origin.substr(0, origin.size() - kSuffix.size()), name);
  const Search& note = finder_.find(
      {.request = {FileRole::module_note, identity_.name + name, ""}, .wanted_for = path, .candidates = {note_path}});
  const BuildId running =
      note.found.content ? BuildId::from_notes(note.found.content->bytes(), std::endian::native) : BuildId();
  if (running.empty() || id.denotes(running)) return symbols;
  finder_.diagnostics().warn(fmt::format("{}: the running module has build id {}, not {}, so its symbols are not used",
                                         path, running.hex(), id.hex()));
  return nullptr;
}

}  // namespace perfsym::core
