#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/bytes.h"
#include "base/text.h"

namespace perfsym::core {

/// Builds one JSON object. Unlike a JSON library, it takes names that are not UTF-8, as `json_string` does.
class JsonObject {
 public:
  JsonObject& raw(std::string_view key, std::string_view json) {
    members_.append(members_.empty() ? "\"" : ",\"").append(key).append("\":").append(json);
    return *this;
  }
  JsonObject& text(std::string_view key, std::string_view value) { return raw(key, json_string(value)); }
  JsonObject& text_or_null(std::string_view key, std::string_view value) {
    return value.empty() ? raw(key, "null") : text(key, value);
  }
  JsonObject& flag(std::string_view key, bool value) { return raw(key, value ? "true" : "false"); }
  template <class Number>
  JsonObject& number(std::string_view key, Number value) {
    return raw(key, fmt::format("{}", value));
  }
  JsonObject& number_or_null(std::string_view key, std::uint64_t value) {
    return value == 0 ? raw(key, "null") : number(key, value);
  }
  /// As a string, since many readers round numbers of more than 53 bits.
  JsonObject& address(std::string_view key, std::uint64_t value) { return raw(key, fmt::format(R"("{:#x}")", value)); }
  template <class... Kinds>
  JsonObject& any(std::string_view key, const std::variant<Kinds...>& value) {
    std::visit(
        [&]<class Kind>(const Kind& content) {
          if constexpr (std::is_arithmetic_v<Kind>) {
            number(key, content);
          } else if constexpr (std::is_same_v<Kind, std::string_view>) {
            text(key, content);
          } else if constexpr (std::is_same_v<Kind, Bytes>) {
            raw(key,
                fmt::format(
                    "[{}]",
                    fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(content.data()), content.size()), ",")));
          } else {
            raw(key, "null");
          }
        },
        value);
    return *this;
  }
  template <class Address>
  JsonObject& address(std::string_view key, std::optional<Address> value) {
    return value ? address(key, value->value) : raw(key, "null");
  }
  JsonObject& list(std::string_view key, std::span<const JsonObject> items) {
    raw(key, "[");
    for (const JsonObject& item : items)
      members_.append(&item == items.data() ? "{" : ",{").append(item.members_) += '}';
    members_ += ']';
    return *this;
  }

  /// Without the braces.
  [[nodiscard]] const std::string& members() const { return members_; }
  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }
  [[nodiscard]] std::string line() const { return str() + "\n"; }

 private:
  std::string members_;
};

}  // namespace perfsym::core
