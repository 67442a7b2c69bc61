#pragma once

#include <perfsym/perfsym.h>

#include "base/interruption.h"
#include "base/parts.h"
#include "options/request.h"

struct perfsym_options : perfsym::core::Request {
  perfsym_options();
  /// Throws UsageError.
  void set(std::string_view name, const std::string& value);
};

/// What all functions of the C interface do.
namespace perfsym::core {

/// Notes it for `perfsym_last_error`.
perfsym_status fail(perfsym_status status, std::string_view message, int code = 0) noexcept;

/// Runs `work` if no pointer is null, and turns its exception into a status.
template <class Work, class... Pointers>
perfsym_status guarded(Work work, const Pointers*... required) noexcept {
  if (!(... && required)) return fail(PERFSYM_ERROR_ARGUMENT, "a required argument is null");
  try {
    work();
    return PERFSYM_OK;
  } catch (const std::invalid_argument& error) {
    return fail(PERFSYM_ERROR_ARGUMENT, error.what());
  } catch (const UsageError& error) {
    return fail(PERFSYM_ERROR_ARGUMENT, error.what());
  } catch (const FileError& error) {
    return fail(PERFSYM_ERROR_SYSTEM, error.what(), error.code());
  } catch (const Interrupted& error) {
    return fail(PERFSYM_ERROR_INTERRUPTED, error.what());
  } catch (const MissingPart& error) {
    return fail(PERFSYM_ERROR_SYSTEM, error.what());
  } catch (const std::bad_alloc&) {
    return fail(PERFSYM_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(PERFSYM_ERROR_FORMAT, error.what());
  }
}

/// Like `guarded`, for work that makes the result. That is null after a failure.
template <class Result, class Make, class... Pointers>
perfsym_status made(Result** result, Make make, const Pointers*... required) noexcept {
  if (result != nullptr) *result = nullptr;
  return guarded([&] { *result = make(); }, result, required...);
}

inline perfsym_options options_or_defaults(const perfsym_options* options) {
  return options == nullptr ? perfsym_options() : *options;
}

/// From a cell or a payload's field.
template <class... Kinds>
perfsym_value value_of(const char* name, const std::variant<Kinds...>& content) {
  return std::visit(
      [&]<class Kind>(const Kind& one) -> perfsym_value {
        if constexpr (std::is_integral_v<Kind>) {
          return {name,
                  "",
                  0,
                  {static_cast<std::int64_t>(one)},
                  std::is_signed_v<Kind> ? PERFSYM_SIGNED : PERFSYM_UNSIGNED};
        } else if constexpr (std::is_floating_point_v<Kind>) {
          return {name, "", 0, {std::bit_cast<std::int64_t>(one)}, PERFSYM_REAL};
        } else if constexpr (std::is_same_v<Kind, std::monostate>) {
          return {name, ""};
        } else {
          return {name,
                  reinterpret_cast<const char*>(one.data()),
                  one.size(),
                  {0},
                  std::is_same_v<Kind, Bytes> ? PERFSYM_BYTES : PERFSYM_TEXT};
        }
      },
      content);
}

}  // namespace perfsym::core
