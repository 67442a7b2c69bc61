#include "symbols/index/reader.h"

#include "base/error.h"
#include "base/sorted_search.h"
#include "symbols/index/format.h"

namespace perfsym::core::debug_index {

struct Reader::Position {
  static Position read(ByteCursor& cursor) {
    return {cursor.uleb(), static_cast<std::uint32_t>(cursor.uleb()), static_cast<std::uint32_t>(cursor.uleb())};
  }

  std::uint64_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

struct Reader::Place {
  struct Scope {
    std::uint64_t function = 0;
    Position call;
  };

  std::optional<std::uint64_t> unit;
  Position row;
  std::uint32_t discriminator = 0;
  std::vector<Scope> scopes;  ///< The real function first.
};

struct Reader::Function {
  std::uint64_t name = 0;
  std::uint64_t line = 0;
  std::uint64_t declaration = 0;
  std::uint64_t file = 0;
  std::uint64_t enclosing = 0;
  ByteCursor tail_calls;
};

Reader::Reader(Blob content) : content_(std::move(content)) {
  const Bytes all = content_.bytes();
  ByteCursor directory = record(ByteCursor(all, std::endian::native, all.size() - sizeof(std::uint32_t)).u32());
  const std::uint64_t count = directory.uleb();
  starts_ = directory.words(count);
  stretches_ = directory.take(count, sizeof(std::uint32_t));
  files_ = directory.rest();
  // A file that ends in zeros would lead to the first name.
  if (directory.rest().data() + directory.left() + sizeof(std::uint32_t) != all.data() + all.size())
    throw CorruptInput("an index is cut short");
}

ByteCursor Reader::record(std::uint64_t offset) const {
  ByteCursor cursor(content_.bytes(), std::endian::native, offset);
  const std::uint32_t sum = cursor.u32();
  const ByteCursor body = cursor.split(cursor.uleb());
  // Zeros would pass for an empty record, which only the first is.
  if (checksum(body.rest()) != sum || (body.empty() && offset != 0)) throw CorruptInput("an index is damaged");
  return body;
}

std::pair<std::uint64_t, std::uint32_t> Reader::stretch_at(ElfAddress address) const {
  const std::size_t count =
      count_leading(starts_.size(), [&](std::size_t index) { return starts_[index] <= address.value; });
  if (count == 0) return {0, kNoFrames};
  return {starts_[count - 1], load<std::uint32_t>(&stretches_[(count - 1) * sizeof(std::uint32_t)])};
}

bool Reader::covers(ElfAddress address) const { return stretch_at(address).second != kNotIndexed; }

Reader::Place Reader::place_at(ElfAddress address) const {
  auto [at, offset] = stretch_at(address);
  Place place;
  if (offset == kNoFrames) return place;
  ByteCursor stretch = record(offset);
  place.unit = stretch.uleb();
  constexpr std::size_t kUsualDepth = 16;
  place.scopes.reserve(kUsualDepth);
  while (!stretch.empty() && (at += stretch.uleb()) <= address.value) {
    place.row = Position::read(stretch);
    place.discriminator = static_cast<std::uint32_t>(stretch.uleb());
    place.scopes.resize(std::min<std::uint64_t>(place.scopes.size(), stretch.uleb()));
    for (std::uint64_t left = stretch.uleb(); left > 0; --left)
      place.scopes.push_back({stretch.uleb(), Position::read(stretch)});
  }
  return place;
}

Reader::Function Reader::function(std::uint64_t offset) const {
  ByteCursor body = record(offset);
  return {body.uleb(), body.uleb(), body.uleb(), body.uleb(), body.uleb(), body};
}

Reader::Function Reader::function_at(ElfAddress address, std::size_t depth) const {
  const auto scopes = place_at(address).scopes;
  return depth < scopes.size() ? function(scopes[scopes.size() - 1 - depth].function) : Function();
}

void Reader::set_position(Frame& frame, const Position& position) const {
  if (position.file == 0) return;
  ByteCursor file = record(ByteCursor(files_, std::endian::native, (position.file - 1) * sizeof(std::uint32_t)).u32());
  frame.file_md5 = file.take(file.uleb());
  frame.file = as_text(file.rest());
  frame.line = position.line;
  frame.column = position.column;
}

std::vector<DebugInfo::Frame> Reader::frames_at(ElfAddress address, bool with_lines) const {
  const Place place = place_at(address);
  if (!place.unit) return {};
  std::vector<Frame> frames(std::max<std::size_t>(place.scopes.size(), 1),
                            {.declaration = declaration_of(*place.unit, 0)});
  for (std::size_t depth = 0; depth < place.scopes.size(); ++depth) {
    const Place::Scope& scope = place.scopes[place.scopes.size() - 1 - depth];
    const Function own = function(scope.function);
    frames[depth].name = name(own.name);
    frames[depth].declaration_line = static_cast<std::uint32_t>(own.line);
    frames[depth].declaration = declaration_of(*place.unit, own.declaration);
    if (with_lines && depth + 1 < frames.size()) set_position(frames[depth + 1], scope.call);
  }
  if (with_lines) {
    set_position(frames.front(), place.row);
    frames.front().discriminator = place.discriminator;
  }
  return frames;
}

std::string_view Reader::enclosing_function(ElfAddress address, std::size_t depth) const {
  return name(function_at(address, depth).enclosing);
}

std::string Reader::declaration_file(ElfAddress address, std::size_t depth) const {
  Frame frame;
  set_position(frame, {function_at(address, depth).file});
  return std::string(frame.file);
}

std::optional<std::vector<dwarf::TailCall>> Reader::tail_calls_at(ElfAddress address) const {
  const auto scopes = place_at(address).scopes;
  ByteCursor list = scopes.empty() ? ByteCursor() : function(scopes.front().function).tail_calls;
  if (list.empty() || list.uleb() == 0) return std::nullopt;
  std::vector<dwarf::TailCall> calls;
  while (!list.empty()) calls.push_back({list.uleb(), name(list.uleb()), list.uleb()});
  return calls;
}

}  // namespace perfsym::core::debug_index
