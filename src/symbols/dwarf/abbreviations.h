#pragma once

#include <vector>

#include "base/byte_cursor.h"
#include "base/hash_map.h"

namespace perfsym::core::dwarf {

/// The sizes that the values of one unit have.
struct Layout {
  std::uint16_t version = 5;
  std::uint8_t address_size = 8;
  std::uint8_t offset_size = 4;
};

/// An attribute's value as it is stored. Only its unit can say what it means.
struct Value {
  explicit operator bool() const { return form != 0; }

  std::uint64_t number = 0;
  const std::byte* text = nullptr;  ///< Of an inline string, whose length is `number`.
  std::uint16_t form = 0;
};

/// Throws CorruptInput.
Value read_value(ByteCursor& cursor, std::uint16_t form, Layout layout);

struct AttributeSpec {
  std::uint16_t name;
  std::uint16_t form;
  std::int32_t implicit_value;
};

/// The shape that many entries share.
struct Abbreviation {
  static constexpr std::uint16_t kVariableSize = UINT16_MAX;

  std::uint32_t first_attribute = 0;
  std::uint16_t attribute_count = 0;
  std::uint16_t tag = 0;
  std::uint16_t size = 0;  ///< Of all values together.
  bool has_children = false;
  bool has_code = false;
};

class AbbreviationTable {
 public:
  /// Stops early once it has read `last_code`. Throws CorruptInput.
  AbbreviationTable(ByteCursor cursor, Layout layout, std::uint64_t last_code = 0);

  /// Throws CorruptInput.
  [[nodiscard]] const Abbreviation& find(std::uint64_t code) const {
    return code - 1 < in_order_.size() ? in_order_[code - 1] : find_other(code);
  }
  [[nodiscard]] std::span<const AttributeSpec> attributes(const Abbreviation& abbreviation) const {
    return {attributes_.data() + abbreviation.first_attribute, abbreviation.attribute_count};
  }

  /// Moves past the values of one entry. Throws CorruptInput.
  void skip(const Abbreviation& abbreviation, ByteCursor& cursor) const {
    if (abbreviation.size != Abbreviation::kVariableSize) {
      cursor.skip(abbreviation.size);
    } else {
      for (const AttributeSpec& attribute : attributes(abbreviation)) read_value(cursor, attribute.form, layout_);
    }
  }

 private:
  [[nodiscard]] const Abbreviation& find_other(std::uint64_t code) const;

  Layout layout_;
  std::vector<Abbreviation> in_order_;  ///< Those numbered 1, 2, 3 and so on.
  HashMap<std::uint64_t, Abbreviation> others_;
  std::vector<AttributeSpec> attributes_;
};

}  // namespace perfsym::core::dwarf
