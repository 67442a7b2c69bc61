#include "files/debug_search.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include "base/text.h"
#include "elf/mapped_code.h"

namespace perfsym::core {
namespace {

struct DebugLink {
  std::string name;
  std::optional<std::uint32_t> checksum;
};

DebugLink read_debug_link(const ElfFile& binary) {
  const Section* section = binary.section(".gnu_debuglink");
  if (section == nullptr) return {};
  const Bytes content = binary.stored_bytes(*section);
  const std::string_view name = text_until_nul(content);
  const Bytes checksum = clamped(content, align_up(name.size() + 1, 4));
  if (checksum.size() < 4) return {};
  return {std::string(name), load<std::uint32_t>(checksum.data(), binary.order())};
}

void add_linked(std::vector<Candidate>& candidates, const FileFinder& finder, const DebugOwner& owner,
                const std::string& link) {
  const std::string recorded_folder(folder_of(owner.recorded_path));
  std::vector<std::string> beside{std::string(folder_of(owner.binary.path()))};
  for (const std::string& root : owner.roots) beside.push_back(root + recorded_folder);
  for (const std::string& folder : beside) {
    candidates.emplace_back(fmt::format("{}/{}", folder, link));
    candidates.emplace_back(fmt::format("{}/.debug/{}", folder, link));
  }
  for (const std::string& root : owner.roots) {
    for (const std::string& folder : finder.debug_folders(root))
      candidates.emplace_back(fmt::format("{}{}/{}", folder, recorded_folder, link));
  }
  for (const std::string& folder : finder.options().debug_folders)
    candidates.emplace_back(fmt::format("{}/{}", folder, link));
}

void add_by_name(std::vector<Candidate>& candidates, const FileFinder& finder, const std::vector<std::string>& roots,
                 const std::string& recorded_path) {
  for (const std::string& root : roots) {
    for (const std::string& folder : finder.debug_folders(root)) {
      candidates.emplace_back(folder + recorded_path + ".debug");
      candidates.emplace_back(folder + recorded_path);
    }
  }
  for (const std::string& folder : finder.options().debug_folders) {
    candidates.emplace_back(fmt::format("{}/{}.debug", folder, base_name(recorded_path)));
    candidates.emplace_back(fmt::format("{}/{}", folder, base_name(recorded_path)));
  }
}

}  // namespace

const ElfFile* find_debug_file(FileFinder& finder, const DebugOwner& owner) {
  const ElfFile& binary = owner.binary;
  if (binary.section(".debug_info") != nullptr) return &binary;
  const BuildId& id = binary.build_id();
  const DebugLink link = read_debug_link(binary);
  if (id.empty() && !link.checksum) return nullptr;  // nothing could show that a file belongs to it

  FileFinder::SearchPlan plan{.request = {FileRole::debug, std::string(owner.image_name),
                                          id.empty() ? fmt::format("crc-{:08x}", link.checksum.value_or(0)) : id.hex()},
                              .wanted_for = owner.image_name,
                              .build_id = id};
  for (const std::string& root : owner.roots) finder.add_by_build_id(plan.candidates, root, id, ".debug");
  if (!link.name.empty()) add_linked(plan.candidates, finder, owner, link.name);
  finder.add_cached(plan.candidates, id, "debug");
  finder.add_cached(plan.candidates, id, "elf");
  plan.candidates.emplace_back(binary.path() + ".debug");
  add_by_name(plan.candidates, finder, owner.roots, owner.recorded_path);
  finder.add_download(plan.candidates, id, Debuginfod::Kind::debug_file, owner.image_name);
  plan.judge = [&](const FoundFile& /*found*/, const ElfFile* file, Attempt& attempt) {
    const auto adds = [&](std::string_view section) {
      return file->section(section) != nullptr && binary.section(section) == nullptr;
    };
    const auto symbol_bytes = [](const ElfFile& one) {
      return one.section(".symtab") == nullptr ? 0 : one.section(".symtab")->size;
    };
    if (!adds(".debug_info") && symbol_bytes(*file) <= symbol_bytes(binary) && !adds(".debug_frame")) {
      attempt = {attempt.path, Reason::file_missing, "it has no debug information"};
    } else if (id.empty() && libdeflate_crc32(0, file->bytes().data(), file->bytes().size()) != link.checksum) {
      attempt = {attempt.path, Reason::build_id_mismatch, "its checksum is not that of the debug link"};
    }
  };
  const Search& search = finder.find(plan);
  if (!search.elf && search.reason() != Reason::file_missing) {
    finder.diagnostics().warn(
        fmt::format("{}: not used as a debug file: {}", search.main_refusal()->path, search.main_refusal()->detail));
  }
  return search.elf.get();
}

const ElfFile* find_orphaned_debug_file(FileFinder& finder, const FileIdentity& identity, const std::string& root) {
  const BuildId& id = identity.build_id;
  FileFinder::SearchPlan plan{.request = {FileRole::debug, identity.path, id.hex(), identity.distinction()},
                              .wanted_for = identity.path,
                              .build_id = id,
                              .candidates = {root + identity.path, root + identity.path + ".debug"}};
  finder.add_by_build_id(plan.candidates, root, id, ".debug");
  finder.add_cached(plan.candidates, id, "debug");
  finder.add_cached(plan.candidates, id, "elf");
  add_by_name(plan.candidates, finder, {root}, identity.path);
  finder.add_download(plan.candidates, id, Debuginfod::Kind::debug_file, identity.path);
  plan.judge = [](const FoundFile& /*found*/, const ElfFile* file, Attempt& attempt) {
    if (has_code(*file)) attempt = {attempt.path, Reason::file_missing, "it is no separate debug file"};
  };
  return finder.find(plan).elf.get();
}

}  // namespace perfsym::core
