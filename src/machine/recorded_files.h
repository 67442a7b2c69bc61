#pragma once

#include <map>

#include "address_space/mapping.h"
#include "image/image_catalog.h"
#include "recording/metadata.h"
#include "recording/side_records.h"

namespace perfsym::core {

/// Decides which image an mmap record is of, with what the recording's header says about files.
class RecordedFiles {
 public:
  RecordedFiles(const Metadata& metadata, ImageCatalog& catalog);

  void add_build_id(const RecordedBuildId& entry);

  Mapping user_mapping(const MmapRecord& mmap, const FileSystem& system);
  /// For a mapping that a program reports as it happens. It is of the file that now lies at its path.
  Mapping present_mapping(const MmapRecord& mmap);

  [[nodiscard]] BuildId kernel_build_id(std::int32_t machine) const;
  [[nodiscard]] BuildId module_build_id(std::int32_t machine, std::string_view path) const;
  /// An image made of the symbols that the recording holds for this mapping, or null.
  std::unique_ptr<Image> embedded_image(Image::Kind kind, std::string_view name, const MmapRecord& mmap);

  /// How far into a module its first function lay; 0 if that was not recorded.
  [[nodiscard]] std::uint64_t first_function_of(std::string_view path) const {
    const auto found = module_starts_.find(path);
    return found == module_starts_.end() ? 0 : found->second;
  }

 private:
  struct LastImage {
    std::tuple<Inode, BuildId, std::int32_t, bool> key;  ///< With the machine, and whether it is in the first 4 GiB.
    ElfImage* image = nullptr;
    bool knows_code = false;
  };

  /// Sets the image of a mapping that is of no file, and says whether it is one.
  bool set_fileless_image(const MmapRecord& mmap, const FileSystem& system, Mapping& mapping);
  FileIdentity identify(const MmapRecord& mmap, const FileSystem& system);

  const Metadata& metadata_;
  ImageCatalog& catalog_;
  HashMap<const char*, LastImage> last_images_;                                        ///< By path.
  HashMap<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> first_generations_;  ///< By device and inode.
  std::map<std::pair<bool, std::string>, std::vector<BuildId>> user_ids_;              ///< By guest or host, and path.
  std::map<std::pair<std::int32_t, std::string>, BuildId> kernel_ids_;  ///< By machine and module; "" is the kernel.
  std::map<std::string_view, std::pair<const EmbeddedFile*, std::shared_ptr<const SymbolTable>>> embedded_;
  std::map<std::string_view, std::uint64_t> module_starts_;
  HashMap<const char*, const Image*> art_images_;
};

/// The fields that every mapping takes from its record unchanged.
Mapping plain_mapping(const MmapRecord& mmap, ImageCatalog& catalog);

RecordedSystem recorded_system(const Metadata& metadata);

}  // namespace perfsym::core
