#pragma once

#include <memory>
#include <set>
#include <span>

#include "base/hash_map.h"
#include "base/reason.h"
#include "base/rows.h"
#include "base/string_pool.h"

namespace perfsym::core {

enum class BinaryId : std::uint32_t {};
enum class FunctionId : std::uint32_t {};
enum class DefinitionId : std::uint32_t {};
enum class FileId : std::uint32_t {};
enum class PlaceId : std::uint32_t {};
inline constexpr PlaceId kNoPlace{UINT32_MAX};

/// The code that stacks lie in. All texts are in `texts`, so equal ones have equal `data()`. The order of rows depends
/// on timing, and must not show in any output.
struct CodeTables {
  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
  };
  struct Binary {
    std::string_view path;      ///< Empty where nothing is mapped.
    std::string_view identity;  ///< The same in other folders, processes and machines.
    std::string_view unknown;   ///< What its frames without a name are called.
    std::string_view build_id;
    std::string_view inference;  ///< What was inferred of this code, such as where it lies, or "".
    std::uint32_t rank = 0;      ///< Its place in an order that does not depend on timing.
    std::uint64_t first_address = 0;
    bool is_in_kernel = false;
    bool is_generated = false;
    bool is_program = false;
    bool has_names = false;
    bool is_doubted = false;        ///< Its names may be those of another file.
    bool lacks_debug_info = false;  ///< Known only where lines were asked for.
    std::vector<Mapping> mappings;  ///< The first of each executable part, by offset; only if asked for.
  };
  /// What every output counts as one function.
  struct Function {
    std::string_view title;   ///< Never empty.
    std::string_view binary;  ///< Its identity.
  };
  /// A symbol, or one unit's inlined copies of a function.
  struct Definition {
    /// If it has no name, it is then still one function, told by its extent.
    [[nodiscard]] bool is_one_function() const { return !stored_name.empty(); }

    FunctionId function{};
    BinaryId binary{};
    std::string_view name;  ///< Empty if unknown.
    std::string_view stored_name;
    std::uint64_t start = 0;
    std::uint64_t size = 0;  ///< 0 if it is inlined, or has no symbol.
    std::uint32_t line = 0;
    Reason reason = Reason::none;  ///< Why it has no name.
    bool is_inlined = false;
    bool is_thumb = false;
  };
  /// A function at one line.
  struct Frame {
    friend auto operator<=>(const Frame&, const Frame&) = default;

    std::uint32_t depth = 0;  ///< How many functions are inlined into it here.
    DefinitionId definition{};
    FileId file{};
    std::uint32_t line = 0;
    std::uint32_t column = 0;
  };
  /// What the code at a place does about the frame pointer.
  enum class FramePointer : std::uint8_t { unknown, no_user_code, kept, generated, missing, in_link_register };
  /// An address, with all of its frames or those that edits have left.
  struct Place {
    std::uint64_t offset = 0;  ///< In its binary; without one, the run-time address.
    std::uint64_t address = 0;
    DefinitionId host{};  ///< The real function there.
    std::uint32_t first_frame = 0;
    std::uint32_t frame_count = 0;
    bool has_address = false;
    bool is_tail_call = false;
    FramePointer frame_pointer = FramePointer::unknown;  ///< Known only if the kernel has recorded chains.
  };

  /// From the innermost; never none.
  [[nodiscard]] std::span<const Frame> frames_of(PlaceId place) const {
    return {&frames[places[place].first_frame], places[place].frame_count};
  }
  [[nodiscard]] const Definition& host_of(PlaceId place) const { return definitions[places[place].host]; }
  [[nodiscard]] const Binary& binary_of(PlaceId place) const { return binaries[host_of(place).binary]; }
  [[nodiscard]] const Definition& definition_of(const Frame& frame) const { return definitions[frame.definition]; }
  [[nodiscard]] const Function& function_of(const Frame& frame) const {
    return functions[definition_of(frame).function];
  }
  /// The paths of those that have a place.
  [[nodiscard]] std::set<std::string_view> used_binaries() const;

  /// Gives it its texts, and the name of its file for an identity.
  BinaryId add_binary(Binary binary);
  /// An empty title means the binary's unknown code.
  FunctionId function_for(std::string_view title, BinaryId binary);

  std::shared_ptr<StringPool> texts = std::make_shared<StringPool>();
  Rows<BinaryId, Binary> binaries;
  Rows<FunctionId, Function> functions;
  Rows<DefinitionId, Definition> definitions;
  Rows<FileId, std::string_view> files{""};
  std::vector<Frame> frames;
  Rows<PlaceId, Place> places;

 private:
  HashMap<std::pair<const char*, const char*>, FunctionId> function_ids_;
};

}  // namespace perfsym::core
