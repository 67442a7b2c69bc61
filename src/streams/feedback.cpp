#include "streams/feedback.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "elf/elf_file.h"

namespace perfsym::core {
namespace {

/// None outside the binary. One build may be several images.
std::optional<std::uint64_t> address_in(const Image& binary, const Location& location) {
  const Image* image = location.image;
  const bool is_inside = image == &binary || (image != nullptr && image->kind() == binary.kind() &&
                                              base_name(image->name()) == base_name(binary.name()) &&
                                              !binary.build_id().empty() && image->build_id() == binary.build_id());
  const auto address = is_inside ? location.address() : std::nullopt;
  return address ? std::optional(address->value) : std::nullopt;
}

using Ends = std::pair<std::optional<std::uint64_t>, std::optional<std::uint64_t>>;

/// Those with an end in the binary.
std::map<Ends, ExecutedCode::Count> pairs_in(const Image& binary, const ExecutedCode::Pairs& pairs) {
  std::map<Ends, ExecutedCode::Count> inside;
  for (const auto& [ends, count] : pairs)
    inside[{address_in(binary, *ends.first), address_in(binary, *ends.second)}] += count;
  inside.erase(Ends());
  return inside;
}

bool is_return(const Image& image, ElfAddress address) {
  const std::string_view code = as_text(clamped(image.code_at(address), 0, 4));
  if (image.machine() == EM_AARCH64) return code.size() == 4 && code.ends_with("\x5f\xd6");
  return image.machine() == EM_X86_64 &&
         (code.starts_with('\xc3') || code.starts_with('\xc2') || code.starts_with("\xf3\xc3"));
}

/// BOLT then also counts the step from the call to the block behind it, which a jump to that block does not take.
bool may_be_returned_to(const Location& first, const Location* origin) {
  if (origin == nullptr || origin->image != first.image || origin->symbol() != first.symbol()) return true;
  const auto address = origin->address();
  return address && is_return(*origin->image, *address);
}

std::string counted_lines(const std::vector<std::string>& lines) {
  return fmt::format("{}\n{}", lines.size(), fmt::join(lines, ""));
}

}  // namespace

const Image& feedback_binary(const ExecutedCode& code, const std::string& name) {
  std::map<std::uint32_t, const Image*> images;
  for (const auto& [ends, count] : code.branches) {
    for (const Image* image : {ends.first->image, ends.second->image}) {
      if (image != nullptr && !image->is_vdso() && (image->kind() == Image::Kind::file || image->is_in_kernel()))
        images[image->id()] = image;
    }
  }
  const bool is_whole_path =
      std::ranges::any_of(images, [&](const auto& entry) { return entry.second->name() == name; });
  std::map<std::string, const Image*> builds;
  std::set<std::string_view> names;
  for (const auto& [id, image] : images) {
    names.insert(image->name());
    if (name.empty() || (is_whole_path ? image->name() == name : base_name(image->name()) == base_name(name)))
      builds.try_emplace(image->build_id().empty() ? std::to_string(id) : image->build_id().hex(), image);
  }
  if (builds.size() > 1 && !name.empty())
    throw Error(fmt::format("{}: several builds of it have run; give its whole path, or --pid", name));
  if (builds.size() != 1)
    throw Error(names.empty() ? "no branch lies in a file"
                              : fmt::format("--binary must name one of: {}", fmt::join(names, ", ")));
  const Image& binary = *builds.begin()->second;
  if (binary.binary() == nullptr)
    throw Error(fmt::format("{}: its addresses are unknown without the file; give the path of that build with --binary",
                            binary.name()));
  return binary;
}

std::string autofdo_text(const ExecutedCode& code, const Image& binary, bool has_file_offsets) {
  const auto& segments = binary.binary()->segments();
  const auto stored = [&](std::uint64_t address) {
    const auto base = std::ranges::find_if(segments, [&](const Segment& segment) {
      return segment.type == PT_LOAD && (!has_file_offsets || address - segment.address.value < segment.memory_size);
    });
    return base == segments.end() ? address
                                  : address - base->address.value + (has_file_offsets ? base->offset.value : 0);
  };
  const auto pairs_text = [&](const ExecutedCode::Pairs& pairs, std::string_view sign) {
    std::vector<std::string> lines;
    for (const auto& [ends, count] : pairs_in(binary, pairs)) {
      if (ends.first && ends.second)
        lines.push_back(fmt::format("{:x}{}{:x}:{}\n", stored(*ends.first), sign, stored(*ends.second), count.times));
    }
    return counted_lines(lines);
  };
  std::map<std::uint64_t, std::uint64_t> samples;
  for (const auto& [location, count] : code.samples) {
    if (const auto address = address_in(binary, *location)) samples[stored(*address)] += count;
  }
  std::vector<std::string> sample_lines;
  sample_lines.reserve(samples.size());
  for (const auto& [address, count] : samples) sample_lines.push_back(fmt::format("{:x}:{}\n", address, count));
  return pairs_text(code.ranges(), "-") + counted_lines(sample_lines) + pairs_text(code.branches, "->");
}

std::string bolt_text(const ExecutedCode& code, const Image& binary) {
  const auto end_text = [](std::optional<std::uint64_t> address) {
    return address ? fmt::format("{:x}", *address) : "X:0";
  };
  std::string text;
  for (const auto& [ends, count] : pairs_in(binary, code.branches))
    text +=
        fmt::format("B {} {} {} {}\n", end_text(ends.first), end_text(ends.second), count.times, count.mispredicted);
  std::map<char, ExecutedCode::Pairs> by_kind;
  for (const auto& [range, times] : code.entered_ranges) {
    if (address_in(binary, *range[0]))
      by_kind[may_be_returned_to(*range[0], range[2]) ? 'f' : 'F'][{range[0], range[1]}].times += times;
  }
  for (const auto& [kind, ranges] : by_kind) {
    for (const auto& [ends, count] : pairs_in(binary, ranges)) {
      if (ends.first && ends.second)
        text += fmt::format("{} {:x} {:x} {}\n", kind, *ends.first, *ends.second, count.times);
    }
  }
  return text;
}

}  // namespace perfsym::core
