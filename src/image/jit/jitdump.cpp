#include "image/jit/jitdump.h"

#include <fmt/format.h>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::uint32_t kJitdumpMagic = 0x4A695444;
constexpr std::size_t kJitRecordHeaderSize = 16;
enum JitRecordKind : std::uint16_t {
  kJitLoad = 0,
  kJitMove = 1,
  kJitLines = 2,
  kJitUnwinding = 4,
  kJitMethod = 0x100,
  kJitInlining = 0x101,
  kJitAttached = 0x102
};

class JitdumpReader {
 public:
  explicit JitdumpReader(Jitdump& dump) : dump_(dump) {}

  /// V8 and LLVM add to each line's address the offset at which old versions of `perf inject` put the code. LLVM does
  /// not sign its dumps, but has a line for each function's first byte.
  void finish() {
    constexpr std::uint64_t kInjectedCodeOffset = 0x40;
    const auto starts_with_bias = [](const LineRecord& record) {
      return ByteCursor(record.body.rest(), record.body.order(), 16).u64() == record.start.value + kInjectedCodeOffset;
    };
    line_bias_ = dump_.is_of_v8 || std::ranges::all_of(line_records_, starts_with_bias) ? kInjectedCodeOffset : 0;
    for (const LineRecord& record : line_records_) {
      JitCode& code = dump_.code[record.code];
      code.lines = read_lines(record.body, record.start, code.symbol);
    }
  }

  void read(std::uint32_t kind, std::uint64_t time, ByteCursor body) {
    if (kind == kJitLoad) read_load(time, body);
    if (kind == kJitMove) read_move(time, body);
    if (kind == kJitLines) lines_ = body;
    if (kind == kJitMethod) read_method(time, body);
    if (kind == kJitInlining) inlining_ = body.rest();
    if (kind == kJitAttached) dump_.is_attached = true;
    if (kind == kJitUnwinding) {
      const std::uint64_t size = body.u64();
      const std::uint64_t index_size = body.u64();
      body.skip(8);
      unwind_frames_ = body.take(size - std::min(size, index_size));
    }
  }

 private:
  struct LineRecord {
    ByteCursor body;
    RuntimeAddress start;
    std::size_t code;
  };

  void read_load(std::uint64_t time, ByteCursor body) {
    body.skip(16);  // pid, tid, and the address once more
    const RuntimeAddress address{body.u64()};
    const std::uint64_t size = body.u64();
    by_index_[body.u64()] = dump_.code.size();
    JitCode code;
    code.symbol = {body.c_string().substr(0, limits::kNameLength), {0}, size};
    if (body.left() >= size) code.instructions = body.take(size);
    code.unwind_frames = std::exchange(unwind_frames_, {});
    code.inlining = std::exchange(inlining_, {});
    if (const ByteCursor lines = std::exchange(lines_, {}); lines.left() > 32)
      line_records_.push_back({lines, address, dump_.code.size()});
    dump_.arrivals.push_back({time, address, dump_.code.size(), std::nullopt});
    dump_.code.push_back(std::move(code));
  }

  void read_method(std::uint64_t time, ByteCursor body) {
    const std::uint64_t id = body.u64();
    const RuntimeAddress bytecode{body.u64()};
    const std::uint32_t size = body.u32();
    JitCode code{{body.c_string().substr(0, limits::kNameLength), {0}, size}};
    for (const std::string_view file = body.c_string(); !body.empty();) {
      const std::uint32_t offset = body.u32();
      code.lines.push_back({offset, {file, body.u32()}});
    }
    std::ranges::sort(code.lines, {}, &JitCode::Line::offset);
    dump_.methods[id] = dump_.code.size();
    if (size > 0) dump_.arrivals.push_back({time, bytecode, dump_.code.size(), std::nullopt});
    dump_.code.push_back(std::move(code));
  }

  void read_move(std::uint64_t time, ByteCursor body) {
    body.skip(16);
    const RuntimeAddress from{body.u64()};
    const RuntimeAddress to{body.u64()};
    body.skip(8);  // size
    if (const auto found = by_index_.find(body.u64()); found != by_index_.end())
      dump_.arrivals.push_back({time, to, found->second, from});
  }

  /// Node 20 writes garbage of the right length for a script's name. The name is also in that of the function, as in
  /// "JS:*f /a.js:1:17", and is this one if all entries have its length.
  [[nodiscard]] std::string_view script_of_all(std::string_view function, std::uint64_t entries,
                                               std::size_t bytes) const {
    if (!dump_.is_of_v8 || entries == 0 || bytes / entries <= 17) return {};
    const std::string_view path = function.substr(0, function.rfind(':', function.rfind(':') - 1));
    for (std::size_t space = path.find(' '); space != std::string_view::npos; space = path.find(' ', space + 1)) {
      const std::string_view script = path.substr(space + 1);
      if (bytes - entries * (17 + script.size()) < 8) return script;
    }
    return {};
  }

  /// Entries that a wrong name has thrown out of step are left unknown.
  [[nodiscard]] std::vector<JitCode::Line> read_lines(ByteCursor body, RuntimeAddress start,
                                                      const Symbol& function) const {
    std::vector<JitCode::Line> lines;
    if (body.left() < 16 || body.u64() != start.value) return lines;
    std::string_view file;
    const std::uint64_t entries = body.u64();
    const std::string_view script = script_of_all(function.name, entries, body.left());
    for (std::uint64_t left = entries; left > 0; --left) {
      const bool is_whole = body.left() > 16;
      std::uint64_t offset = is_whole ? body.u64() - line_bias_ - start.value : function.size + 1;
      // Erlang starts a function's first line in its prologue, which it announces apart.
      if (constexpr std::uint64_t kLongestPrologue = 256; lines.empty() && -offset < kLongestPrologue) offset = 0;
      if (offset > function.size || (!lines.empty() && offset < lines.back().offset)) {
        if (!lines.empty()) lines.back().position = {};
        break;
      }
      const std::uint32_t line = body.u32();
      const std::uint32_t column = body.u32();
      std::string_view name = text_until_nul(body.rest());
      if (!script.empty() && (name.size() != script.size() || printable(name) != name)) name = script;
      body.skip(std::min(body.left(), name.size() + 1));
      if (name != "\xff" && name != file) file = printable(name) == name ? name : "";
      lines.push_back({offset, {file, file.empty() ? 0 : line, column}});
    }
    return lines;
  }

  Jitdump& dump_;
  std::uint64_t line_bias_ = 0;
  std::vector<LineRecord> line_records_;
  ByteCursor lines_;
  Bytes unwind_frames_;
  Bytes inlining_;
  HashMap<std::uint64_t, std::size_t> by_index_;
};

}  // namespace

Jitdump Jitdump::parse(Bytes bytes, std::uint16_t usual_machine) {
  constexpr std::uint32_t kV8Padding = 0xdeadbeef;
  constexpr std::uint32_t kHeaderSize = 40;
  Jitdump dump;
  if (ByteCursor(bytes, dump.order).u32() != kJitdumpMagic) dump.order = std::endian::big;
  ByteCursor cursor(bytes, dump.order);
  if (cursor.u32() != kJitdumpMagic) throw CorruptInput("not a jitdump file");
  cursor.skip(4);  // version
  const std::uint32_t header_size = std::max(cursor.u32(), kHeaderSize);
  dump.machine = static_cast<std::uint16_t>(cursor.u32());
  if (dump.machine == EM_NONE) dump.machine = usual_machine;
  dump.is_of_v8 = cursor.u32() == kV8Padding;
  cursor.skip(4);  // pid
  dump.opened = cursor.u64();
  dump.times_are_ticks = (cursor.u64() & 1U) != 0;
  cursor.skip(header_size - kHeaderSize);
  dump.read_size = header_size;
  dump.append(cursor.rest());
  return dump;
}

void Jitdump::append(Bytes more) {
  JitdumpReader reader(*this);
  ByteCursor cursor(more, order);
  const auto known = std::ssize(arrivals);
  damage.clear();
  while (cursor.left() >= kJitRecordHeaderSize && damage.empty()) {
    const std::uint32_t kind = cursor.u32();
    const std::uint32_t size = cursor.u32();
    const std::uint64_t time = cursor.u64();
    try {
      if (size < kJitRecordHeaderSize) throw CorruptInput("a record is shorter than its header");
      if (size - kJitRecordHeaderSize > cursor.left())
        throw CorruptInput("a record runs past the end, as when its runtime is killed or has not written it all");
      reader.read(kind, time, cursor.split(size - kJitRecordHeaderSize));
      read_size += size;
    } catch (const CorruptInput& error) {
      damage = fmt::format("unreadable from byte {} on: {}", read_size, error.what());
    }
  }
  if (damage.empty() && !cursor.empty()) damage = "it ends within the header of a record";
  reader.finish();
  std::ranges::stable_sort(arrivals.begin() + known, arrivals.end(), {}, &Arrival::time);
}

ExceptionFrames JitImage::exception_frames() const {
  return {.frames = code_.unwind_frames,
          .frames_address{align_up(code_.symbol.size, 8)},
          .order = dump_.order,
          .word_size = dump_.machine == EM_386 || dump_.machine == EM_ARM ? 4U : 8U};
}

SourcePosition JitCode::position_at(std::uint64_t offset) const {
  const auto after = std::ranges::upper_bound(lines, offset, {}, &Line::offset);
  return after == lines.begin() ? SourcePosition() : after[-1].position;
}

std::vector<GoTable::Frame> JitImage::listed_frames_at(ElfAddress address) const try {
  std::vector<GoTable::Frame> frames;
  for (ByteCursor scopes(code_.inlining, dump_.order); !scopes.empty() && frames.empty();) {
    const std::uint32_t end = scopes.u32();
    for (ByteCursor calls = scopes.split(std::uint64_t{12} * scopes.u32()); address.value < end && !calls.empty();) {
      const auto known = dump_.methods.find(calls.u64());
      if (known == dump_.methods.end()) return {};
      // A method's entry has the index -1.
      const JitCode& method = dump_.code[known->second];
      const SourcePosition position = method.position_at(std::max(0, static_cast<std::int32_t>(calls.u32())));
      frames.push_back({method.symbol.name, position.file, position.line});
    }
  }
  return frames;
} catch (const CorruptInput&) {
  return {};
}

}  // namespace perfsym::core
