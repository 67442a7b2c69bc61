#include "symbols/names/llvm_demangler.h"

#include "base/limits.h"
#include "build_config.h"

#if PERFSYM_WITH_CONCEPTS
#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <memory>
#include <memory_resource>

#include "base/hash_map.h"

/// The one function that the header leaves to its user. A discriminator is _DIGIT or __NUMBER_, and is not printed.
const char* llvm::itanium_demangle::parse_discriminator(const char* first, const char* last) {
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view text(first, last);
  if (text.find_first_not_of(kDigits) == std::string_view::npos) return last;
  if (text.size() >= 2 && text[0] == '_' && kDigits.find(text[1]) != std::string_view::npos) return first + 2;
  const std::size_t end = text.starts_with("__") ? text.find_first_not_of(kDigits, 2) : std::string_view::npos;
  return end != std::string_view::npos && text[end] == '_' ? first + end + 1 : first;
}

namespace perfsym::core {
namespace {

namespace itanium = llvm::itanium_demangle;

/// Holds the parser's nodes. A short name can refer back to itself until it is gigabytes long, and LLVM's library
/// would print it all, so this keeps count of what each node stands for.
class BoundedNodes {
 public:
  struct TooLong {};

  template <class Made, class... Parts>
  Made* makeNode(Parts&&... parts) {  // NOLINT(readability-identifier-naming): LLVM calls it
    const std::size_t length = (1 + ... + length_of(parts));
    if (length > 4 * limits::kNameLength) throw TooLong();
    Made* made = new (memory_.allocate(sizeof(Made))) Made(std::forward<Parts>(parts)...);
    lengths_[made] = length;
    return made;
  }
  void* allocateNodeArray(std::size_t count) {  // NOLINT(readability-identifier-naming): LLVM calls it
    return memory_.allocate(count * sizeof(void*));
  }
  void reset() {}

 private:
  template <class Part>
  std::size_t length_of(const Part& part) {
    std::size_t length = 0;
    if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      for (const itanium::Node* element : part) length += length_of(element);
    } else if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      length = lengths_[part];
    } else if constexpr (std::is_same_v<Part, std::string_view>) {
      length = part.size();
    }
    return length;
  }

  std::pmr::monotonic_buffer_resource memory_;
  HashMap<const itanium::Node*, std::size_t> lengths_;
};

}  // namespace

std::optional<std::string> demangle_with_llvm(std::string_view name, bool has_parameters) try {
  constexpr std::size_t kLongest = 8192;  // it has no guard against deep recursion
  if (name.size() > kLongest) return std::nullopt;
  itanium::ManglingParser<BoundedNodes> parser(name.data(), name.data() + name.size());
  const itanium::Node* tree = parser.parse(has_parameters);
  if (tree == nullptr) return std::nullopt;
  itanium::OutputBuffer output;
  tree->print(output);
  const std::unique_ptr<char, decltype(&std::free)> text(output.getBuffer(), std::free);
  const std::size_t length = output.getCurrentPosition();
  return length > limits::kNameLength ? std::nullopt : std::optional(std::string(text.get(), length));
} catch (const BoundedNodes::TooLong&) {
  return std::nullopt;
}

}  // namespace perfsym::core

#else

std::optional<std::string> perfsym::core::demangle_with_llvm(std::string_view, bool) { return std::nullopt; }

#endif
