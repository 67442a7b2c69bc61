#include "runtimes/python/cpython.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "elf/elf_symbols.h"
#include "runtimes/python/code_lines.h"

namespace perfsym::core {
namespace {

/// What one sample reads lies close together, and each read of a live process is a system call.
class CachedMemory {
 public:
  void reset(const Memory& source) {
    memory = &source;
    starts_.fill(1);
  }

  /// Throws CorruptInput.
  template <class Number = std::uint64_t>
  Number at(std::uint64_t address) {
    const std::uint64_t start = address / kBlock * kBlock;
    const std::size_t slot = start * 0x9e3779b97f4a7c15 >> 59U;
    const std::span block = std::span(blocks_).subspan(slot * kBlock, kBlock);
    const bool is_there = std::exchange(starts_[slot], start) == start || memory->read(start, block) == kBlock;
    if (is_there && address % sizeof(Number) == 0) return load<Number>(&block[address - start]);
    starts_[slot] = 1;
    throw CorruptInput("a bad pointer");
  }

  const Memory* memory = nullptr;

 private:
  static constexpr std::size_t kBlock = 2048;
  std::array<std::uint64_t, 32> starts_{};
  std::vector<std::byte> blocks_ = std::vector<std::byte>(starts_.size() * kBlock);
};

class Cpython : public Interpreter {
 public:
  Cpython(const PythonLayout& layout, std::uint64_t runtime) : layout_(layout), runtime_(runtime) {}

  bool read_frames(const Memory& memory, std::int32_t tid, std::vector<Frame>& frames) override try {
    if (!is_ready_ && !(is_ready_ = layout_.fill_in(memory, runtime_))) return true;
    memory_.reset(memory);
    const std::uint64_t thread = find_thread(tid);
    return thread == 0 || walk(thread, frames);
  } catch (const CorruptInput&) {
    return false;
  }

 private:
  struct Code {
    std::array<std::uint64_t, 5> identity;  ///< Its memory may be used again.
    const Function* function;
    CodeLines lines;
  };

  std::uint64_t innermost_frame(std::uint64_t thread) {
    return memory_.at((layout_.current_call == 0 ? thread : memory_.at(thread + layout_.current_call)) +
                      layout_.current_frame);
  }

  bool runs_on(std::uint64_t thread, std::int32_t tid) {
    // Python's own copy is missing before 3.11, and may be stale after a fork. These are its places in glibc and musl.
#ifdef __x86_64__
    constexpr std::array kPlacesOfTid{0x2d0, 0x30};
#else
    constexpr std::array kPlacesOfTid{0xd0, 0x20};
#endif
    const auto wanted = static_cast<std::uint32_t>(tid);
    const auto has_it = [&, pthread = memory_.at(thread + layout_.pthread)](int place) {
      return memory_.memory->number_at<std::uint32_t>(pthread + place) == wanted;
    };
    return ((layout_.tid != 0 && memory_.at(thread + layout_.tid) == wanted) ||
            std::ranges::any_of(kPlacesOfTid, has_it)) &&
           innermost_frame(thread) != 0;
  }

  /// 0 if it runs no Python code. Other threads go on meanwhile, and may change the lists.
  std::uint64_t find_thread(std::int32_t tid) try {
    constexpr int kMostSteps = 1 << 14;
    if (const std::uint64_t known = threads_[tid]; known != 0 && runs_on(known, tid)) return known;
    threads_.erase(tid);
    int steps = 0;
    for (std::uint64_t interpreter = memory_.at(runtime_ + layout_.first_interpreter);
         interpreter != 0 && ++steps < kMostSteps; interpreter = memory_.at(interpreter + layout_.next_interpreter)) {
      for (std::uint64_t thread = memory_.at(interpreter + layout_.first_thread); thread != 0 && ++steps < kMostSteps;
           thread = memory_.at(thread + layout_.next_thread)) {
        if (runs_on(thread, tid)) return threads_[tid] = thread;
      }
    }
    return 0;
  } catch (const CorruptInput&) {
    threads_.erase(tid);
    throw;
  }

  /// A frame that is not Python's own marks where a call of the evaluation loop starts, and lies in its native frame.
  bool walk(std::uint64_t thread, std::vector<Frame>& frames) {
    constexpr std::uint8_t kOwnedByLoop = 3;
    std::uint64_t call = layout_.outer_call == 0 ? 0 : memory_.at(thread + layout_.current_call);
    std::size_t placed = frames.size();
    const auto place_in = [&](std::uint64_t native_frame) {
      while (placed < frames.size()) frames[placed++].native_frame = native_frame;
    };
    std::uint64_t frame = innermost_frame(thread);
    for (std::size_t depth = 0; frame != 0 && depth < limits::kStackDepth;
         frame = memory_.at(frame + layout_.outer_frame), ++depth) {
      const std::uint8_t owner = layout_.owner == 0 ? 0 : memory_.at<std::uint8_t>(frame + layout_.owner);
      if (owner >= kOwnedByLoop) {
        place_in(frame);
        continue;
      }
      // The innermost may be half made, or half gone.
      if (!add_frame(frame, frames) && depth > 0) return false;
      if (call != 0 && owner != 0) place_in(std::exchange(call, memory_.at(call + layout_.outer_call)));
    }
    return frame == 0 && (layout_.owner == 0 || placed == frames.size());
  }

  bool add_frame(std::uint64_t frame, std::vector<Frame>& frames) try {
    const std::uint64_t address = memory_.at(frame + layout_.code) & ~std::uint64_t{3};  // 3.14 tags it
    const Code& code = code_at(address);
    // The interpreter's own shim around `__init__`.
    if (code.function->file == "__init__") return true;
    std::int64_t instruction = 0;
    if (layout_.bytecode == 0) {
      instruction = static_cast<std::int32_t>(memory_.at<std::uint32_t>(frame + layout_.instruction));
      if (layout_.minor == 9 && instruction > 0) instruction /= 2;
    } else {
      const std::uint64_t copy = layout_.copies == 0 ? 0 : memory_.at<std::uint32_t>(frame + layout_.copy_index);
      const std::uint64_t start =
          copy == 0 ? address + layout_.bytecode : memory_.at(memory_.at(address + layout_.copies) + 8 + 8 * copy);
      instruction = static_cast<std::int64_t>(memory_.at(frame + layout_.instruction) - start) / 2;
    }
    frames.push_back({code.function, instruction == -1
                                         ? code.function->first_line
                                         : code.lines.at(static_cast<std::uint64_t>(instruction)).value_or(0)});
    return true;
  } catch (const CorruptInput&) {
    return false;
  }

  const Code& code_at(std::uint64_t address) {
    constexpr std::size_t kMostCodes = 1 << 16;
    if (const std::uint64_t type = memory_.at(address + layout_.type); type != code_type_) {
      // A core does not hold a program's constants.
      const std::string name = memory_.memory->text_at(memory_.at(type + layout_.type_name), 5);
      if (name.empty() ? code_type_ != 1 : name != std::string_view("code", 5)) throw CorruptInput("no code");
      code_type_ = type;
    }
    const std::array<std::uint64_t, 5> identity{
        memory_.at(address + layout_.name), memory_.at(address + layout_.file), memory_.at(address + layout_.lines),
        memory_.at<std::uint32_t>(address + layout_.first_line), memory_.at(address + layout_.length)};
    if (const auto known = codes_.find(address); known != codes_.end() && known->second.identity == identity)
      return known->second;
    const auto& [name, file, lines, first_line, size] = identity;
    const Function& function =
        *functions_.insert({text_at(name), text_at(file), static_cast<std::uint32_t>(first_line)}).first;
    const std::string table = content_of(lines, layout_.bytes, 1, 4 * limits::kMebibyte);
    if (codes_.size() == kMostCodes) codes_.clear();
    return codes_
        .insert_or_assign(address, Code{identity, &function, {layout_.minor, as_bytes(table), function.first_line}})
        .first->second;
  }

  std::string content_of(std::uint64_t object, std::uint64_t start, unsigned unit, std::uint64_t most) {
    const std::uint64_t length = memory_.at(object + layout_.length);
    std::string content = memory_.memory->text_at(object + start, unit * std::min(length, most));
    if (length > most || content.size() != unit * length) throw CorruptInput("a bad length");
    return content;
  }

  std::string text_at(std::uint64_t object) {
    constexpr std::uint64_t kLongest = 1900;
    const std::uint32_t state =
        memory_.at<std::uint32_t>(object + layout_.text_state) >> (layout_.copies == 0 ? 2U : 8U);
    const unsigned unit = state & 7U;
    if ((state & 8U) == 0 || !std::has_single_bit(unit)) throw CorruptInput("no compact text");
    const bool is_ascii = (state & 16U) != 0;
    const std::string content = content_of(object,
                                           layout_.ascii_text + (is_ascii             ? 0
                                                                 : layout_.minor < 12 ? 24
                                                                                      : 16),
                                           unit, kLongest);
    std::u32string letters(content.size() / unit, 0);
    for (std::size_t index = 0; index < letters.size(); ++index) {
      char32_t& letter = letters[index];
      std::memcpy(&letter, &content[index * unit], unit);
      if (letter < U' ' || (letter >= 0xd800 && letter < 0xe000) || letter > 0x10ffff) letter = U'\ufffd';
    }
    return std::filesystem::path(letters);
  }

  PythonLayout layout_;
  std::uint64_t runtime_;
  bool is_ready_ = false;
  CachedMemory memory_;
  std::uint64_t code_type_ = 1;
  HashMap<std::int32_t, std::uint64_t> threads_;
  HashMap<std::uint64_t, Code> codes_;
  std::set<Function> functions_;
};

/// Even a stripped program that exports nothing has the section, from 3.10 on.
std::optional<ElfAddress> runtime_of(const ElfFile& file) {
  if (const Section* section = file.section(".PyRuntime")) return section->address;
  // The kernel's buffers fill meanwhile.
  const Section* symbols = file.section_of_type(SHT_SYMTAB);
  return symbols != nullptr && symbols->size > 4 * limits::kMebibyte ? std::nullopt
                                                                     : find_elf_symbol(file, "_PyRuntime");
}

}  // namespace

std::unique_ptr<Interpreter> make_cpython(const PythonLayout& layout, std::uint64_t runtime) {
  return std::make_unique<Cpython>(layout, runtime);
}

InterpreterMaker find_cpython(const ElfFile& file) {
  static const RE2 cache_tag(R"(cpython-3(\d\d?)\b)", RE2::Latin1);
  const std::optional<ElfAddress> runtime = runtime_of(file);
  const std::string_view constants = runtime ? as_text(file.content(".rodata")) : "";
  unsigned minor = 0;
  if (!runtime || !RE2::PartialMatch({constants.data(), constants.size()}, cache_tag, &minor)) return {};
  const std::optional<PythonLayout> layout = PythonLayout::of_version(minor);
  if (!layout || file.word_size() != 8)
    throw Error(fmt::format("perfsym does not know the frames of {}-bit Python 3.{}", 8 * file.word_size(), minor));
  return
      [layout = *layout, runtime = runtime->value](std::uint64_t bias) { return make_cpython(layout, runtime + bias); };
}

}  // namespace perfsym::core
