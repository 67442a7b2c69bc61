#include "archive/manifest.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::string_view kFormatName = "perfsym-archive";

/// Paths are bytes, which JSON cannot hold.
std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded += byte < 0x20 || byte >= 0x7f || byte == '%' ? fmt::format("%{:02X}", byte) : std::string(1, letter);
  }
  return encoded;
}

std::string percent_decoded(const nlohmann::json& value) {
  const auto& text = value.get_ref<const std::string&>();
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' ? parse_hex(std::string_view(text).substr(at + 1, 2)) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[at];
    at += byte ? 2 : 0;
  }
  return decoded;
}

FileRole role_named(const std::string& name) {
  for (unsigned number = 0; number <= static_cast<unsigned>(FileRole::jitdump); ++number) {
    if (name_of(static_cast<FileRole>(number)) == name) return static_cast<FileRole>(number);
  }
  throw Error("its manifest lists a file of the unknown role " + name);
}

}  // namespace

Manifest Manifest::parse(std::string_view text) try {
  constexpr int kDeepest = 8;
  const auto check_depth = [](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
    if (depth > kDeepest) throw Error("its manifest is nested too deeply");
    return true;
  };
  const nlohmann::json root = nlohmann::json::parse(text, check_depth);
  if (root.at("format") != kFormatName) throw Error("its manifest is not perfsym's");
  if (const auto version = root.at("version").get<std::uint64_t>(); version == 0 || version > kVersion) {
    throw Error(fmt::format("the archive has format version {}, and this perfsym reads up to {}", version, kVersion));
  }
  Manifest manifest;
  manifest.recording = root.at("recording").get<std::vector<std::string>>();
  manifest.guest_mount = percent_decoded(root.at("guest_mount"));
  for (const nlohmann::json& file : root.at("files")) {
    manifest.files.push_back({{role_named(file.at("role")), percent_decoded(file.at("name")), file.at("version"),
                               file.value("identity", "")},
                              percent_decoded(file.at("origin")),
                              percent_decoded(file.at("member")),
                              file.value("inode", "") == "same" || file.value("inode", "") == "decides",
                              file.value("inode", "") == "decides"});
  }
  for (const nlohmann::json& file : root.value("rewritten", nlohmann::json::array()))
    manifest.rewritten_files[percent_decoded(file.at("file"))] = file.at("time").get<std::uint64_t>();
  if (manifest.recording.empty()) throw Error("its manifest lists no recording");
  return manifest;
} catch (const nlohmann::json::exception& error) {
  throw Error(std::string("its manifest is damaged: ") + error.what());
}

std::string Manifest::text() const {
  nlohmann::ordered_json root{{"format", kFormatName},
                              {"version", kVersion},
                              {"recording", recording},
                              {"guest_mount", percent_encoded(guest_mount)}};
  nlohmann::ordered_json& listed = root["files"] = nlohmann::ordered_json::array();
  for (const Entry& file : files) {
    listed.push_back({{"role", name_of(file.request.role)},
                      {"name", percent_encoded(file.request.name)},
                      {"version", file.request.version},
                      {"origin", percent_encoded(file.origin)},
                      {"member", percent_encoded(file.member)}});
    if (!file.request.identity.empty()) listed.back()["identity"] = file.request.identity;
    if (file.has_recorded_inode) listed.back()["inode"] = file.is_proven ? "decides" : "same";
  }
  for (const auto& [file, time] : rewritten_files)
    root["rewritten"].push_back({{"file", percent_encoded(file)}, {"time", time}});
  return root.dump(1) + '\n';
}

}  // namespace perfsym::core
