#pragma once

#include "files/file_finder.h"
#include "image/image.h"

namespace perfsym::core {

/// A library of .NET with precompiled code. The runtime names each method as it starts to use it.
class AssemblyImage : public Image {
 public:
  AssemblyImage(std::string_view path, std::int32_t pid, std::uint64_t inode, FileFinder& finder)
      : Image(Kind::generated, path), pid_(pid), inode_(inode), finder_(finder) {}

  [[nodiscard]] std::pair<Bytes, FileOffset> pe_file() const override {
    const std::string path(name());
    const auto judge = [&](const FoundFile& file, const ElfFile* /*elf*/, Attempt& attempt) {
      if (file.stamp && static_cast<std::uint32_t>(file.stamp->inode.number) != static_cast<std::uint32_t>(inode_))
        attempt = {attempt.path, Reason::file_mismatch, "another inode was mapped"};
    };
    const Search& search = finder_.find({.request = {FileRole::assembly, path, std::to_string(inode_)},
                                         .wanted_for = name(),
                                         .candidates = {path, "/proc/" + std::to_string(pid_) + "/root" + path},
                                         .judge = judge});
    return {search.found.content ? search.found.content->bytes() : Bytes(), {}};
  }

 private:
  std::int32_t pid_;
  std::uint64_t inode_;
  FileFinder& finder_;
};

}  // namespace perfsym::core
