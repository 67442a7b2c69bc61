#include "diagnosis/pasted_text.h"

#include <sys/mman.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "diagnosis/mail_text.h"

namespace perfsym::core {
namespace {

using PastedEvent = PastedEvents::Event;

/// Reads words and numbers, with any spaces between them. After one failure it stays failed.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(trimmed(text)) {}

  [[nodiscard]] bool is_good() const { return is_good_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  bool accept(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_ = trimmed(rest_.substr(word.size()));
    return true;
  }
  Scanner& expect(std::string_view word) {
    is_good_ &= accept(word);
    return *this;
  }
  std::string_view word() {
    const std::string_view taken = take_word(rest_);
    rest_ = trimmed(rest_);
    return taken;
  }
  template <class Number = std::uint64_t>
  Number number(int base = 10) {
    if (base == 16 && rest_.starts_with("0x")) rest_.remove_prefix(2);
    Number value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    is_good_ &= error == std::errc();
    rest_ = trimmed(rest_.substr(static_cast<std::size_t>(end - rest_.data())));
    return value;
  }
  std::int32_t id() { return static_cast<std::int32_t>(number<std::int64_t>()); }

 private:
  std::string_view rest_;
  bool is_good_ = true;
};

bool read_permissions(std::string_view word, MmapRecord& mmap) {
  if (word == "x" || word == "r") word = word == "x" ? "r-xp" : "r--p";
  const auto is_one_of = [&](std::size_t at, std::string_view letters) {
    return letters.find(word[at]) != std::string_view::npos;
  };
  if (word.size() != 4 || !is_one_of(0, "r-") || !is_one_of(1, "w-") || !is_one_of(2, "x-") || !is_one_of(3, "ps"))
    return false;
  mmap.protection =
      (word[0] == 'r' ? PROT_READ : 0) | (word[1] == 'w' ? PROT_WRITE : 0) | (word[2] == 'x' ? PROT_EXEC : 0);
  mmap.flags = word[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
  return true;
}

void read_inode(Scanner& scanner, MmapRecord& mmap) {
  mmap.device_major = scanner.number<std::uint32_t>(16);
  mmap.device_minor = scanner.expect(":").number<std::uint32_t>(16);
  mmap.inode = scanner.number();
}

std::optional<PastedEvent> read_mmap_event(Scanner scanner, bool has_identity) {
  MmapRecord mmap{.pid = scanner.id(), .tid = scanner.expect("/").id()};
  mmap.start = scanner.expect(":").expect("[").number(16);
  mmap.length = scanner.expect("(").number(16);
  mmap.offset = scanner.expect(")").expect("@").number(16);
  if (has_identity && scanner.accept("<")) {
    mmap.build_id = BuildId::from_hex(scanner.rest().substr(0, scanner.rest().find('>'))).value_or(BuildId());
    scanner.expect(mmap.build_id.hex()).expect(">");
  } else if (has_identity) {
    read_inode(scanner, mmap);
    scanner.number();
  }
  if (mmap.pid == -1) mmap.mode = CpuMode::kernel;
  if (!read_permissions(scanner.expect("]").expect(":").word(), mmap) || !scanner.is_good() || scanner.rest().empty())
    return std::nullopt;
  return PastedEvent{mmap, std::string(scanner.rest())};
}

std::optional<PastedEvent> read_comm_event(Scanner scanner) {
  CommRecord comm{.is_exec = scanner.accept("exec")};
  const std::string_view text = scanner.expect(":").rest();
  const std::size_t colon = std::min(text.size(), text.rfind(':'));
  Scanner ids(text.substr(colon));
  comm.pid = ids.expect(":").id();
  comm.tid = ids.expect("/").id();
  return scanner.is_good() && ids.is_good() ? std::optional(PastedEvent{comm, std::string(text.substr(0, colon))})
                                            : std::nullopt;
}

std::optional<PastedEvent> read_fork_event(Scanner scanner) {
  TaskRecord task{.pid = scanner.expect("(").id()};
  task.tid = scanner.expect(":").id();
  task.parent_pid = scanner.expect(")").expect(":").expect("(").id();
  task.parent_tid = scanner.expect(":").id();
  return scanner.expect(")").is_good() ? std::optional(PastedEvent{task}) : std::nullopt;
}

std::optional<PastedEvent> read_event(std::string_view text, std::int32_t pid) {
  Scanner scanner(text);
  if (scanner.accept("PERF_RECORD_MMAP2")) return read_mmap_event(scanner, true);
  if (scanner.accept("PERF_RECORD_MMAP")) return read_mmap_event(scanner, false);
  if (scanner.accept("PERF_RECORD_COMM")) return read_comm_event(scanner);
  if (scanner.accept("PERF_RECORD_FORK")) return read_fork_event(scanner);
  MmapRecord mmap{.pid = pid, .tid = pid, .start = scanner.number(16)};
  const std::uint64_t end = scanner.expect("-").number(16);
  const bool has_permissions = read_permissions(scanner.word(), mmap);
  mmap.length = end - mmap.start;
  mmap.offset = scanner.number(16);
  read_inode(scanner, mmap);
  if (!scanner.is_good() || !has_permissions || end < mmap.start || (mmap.inode != 0 && scanner.rest().empty()))
    return std::nullopt;
  return PastedEvent{mmap, std::string(scanner.rest())};
}

/// Where an event starts in a line, or npos.
std::size_t event_start(std::string_view line) {
  const std::size_t marker =
      std::min({line.find("PERF_RECORD_MMAP"), line.find("PERF_RECORD_COMM"), line.find("PERF_RECORD_FORK")});
  if (marker != std::string_view::npos) return marker;
  // grep puts a file's name or a line's number first.
  const std::size_t prefix = line.substr(0, line.find(' ')).rfind(':') + 1;
  if (prefix > 0 && event_start(line.substr(prefix)) == 0 && line.find("(0x") == std::string_view::npos) return prefix;
  constexpr std::string_view kDigits = "0123456789abcdefABCDEF";
  const std::size_t dash = line.find_first_not_of(kDigits);
  const bool has_range = dash >= 5 && dash < line.size() && line[dash] == '-' &&
                         std::min(line.size(), line.find_first_not_of(kDigits, dash + 1)) > dash + 5;
  return has_range || (line.find("(0x") != std::string_view::npos && line.find(") @") != std::string_view::npos)
             ? 0
             : std::string_view::npos;
}

/// Whether a name has swallowed further events, as when line ends were lost.
bool holds_event(std::string_view name) {
  for (take_word(name); !trimmed(name).empty(); take_word(name)) {
    if (name.find("PERF_RECORD_") != std::string_view::npos || read_event(trimmed(name), 0)) return true;
  }
  return false;
}

/// From "comm 7 12.345678:" or "3 12345678000 0x8ac8 [0x78]:".
std::uint64_t time_in(std::string_view prefix) {
  std::vector<std::string_view> words;
  while (!trimmed(prefix).empty()) words.push_back(take_word(prefix));
  if (words.empty() || !words.back().ends_with(':')) return 0;
  const std::string_view last = words.back().substr(0, words.back().size() - 1);
  const auto time =
      last.ends_with(']') && words.size() >= 3 ? parse_decimal(words[words.size() - 3]) : parse_seconds(last);
  return time == UINT64_MAX ? 0 : time.value_or(0);
}

/// Whether `next` is the rest of a path that was wrapped at a space in it.
bool continues_path(const PastedEvent& event, const MailLine& last, std::string_view next, std::size_t wrap) {
  if (!std::holds_alternative<MmapRecord>(event.record) || next.empty() ||
      next.find_first_of(" \t:") != std::string_view::npos)
    return false;
  if (event.name.empty()) return next.starts_with('/') || next.starts_with('[');
  return next == "(deleted)" ||
         (last.width + next.size() >= wrap && next.find('/') != std::string_view::npos && !next.starts_with('/'));
}

/// Whether `next` may be the rest of a path that was broken in the middle of a word.
bool may_be_cut_by_terminal(const PastedEvent& event, const MailLine& last, std::string_view next) {
  constexpr std::array<std::size_t, 4> kTerminalWidths{80, 100, 120, 132};
  return std::holds_alternative<MmapRecord>(event.record) && event.name.starts_with('/') && !next.empty() &&
         next != "(deleted)" && next.find_first_of(" \t:") == std::string_view::npos &&
         std::ranges::find(kTerminalWidths, last.width) != kTerminalWidths.end();
}

class EventReader {
 public:
  EventReader(std::vector<MailLine> lines, std::int32_t pid) : lines_(std::move(lines)), pid_(pid) {
    constexpr std::size_t kUsualWrap = 60;
    for (const MailLine& line : lines_) wrap_ = std::min(kUsualWrap, std::max(wrap_, line.width));
    for (; next_ < lines_.size(); ++next_) read_line();
  }

  PastedEvents result;

 private:
  [[nodiscard]] bool can_follow(std::size_t index) const {
    return index < lines_.size() && lines_[index].text.find("PERF_RECORD_") == std::string::npos;
  }

  void read_line() {
    constexpr std::size_t kMostLines = 12;
    const MailLine& line = lines_[next_];
    const std::size_t start = event_start(line.text);
    if (start == std::string::npos) {
      const std::size_t proc = line.text.find("/proc/");
      Scanner path(std::string_view(line.text).substr(std::min(proc, line.text.size())));
      if (const std::int32_t pid = path.expect("/proc/").id(); path.is_good()) pid_ = pid;
      return;
    }
    std::string text = line.text.substr(start);
    std::size_t last = next_;
    auto event = read_event(text, pid_);
    for (; !event && last - next_ < kMostLines && can_follow(last + 1); event = read_event(text, pid_))
      text += " " + lines_[++last].text;
    // A cut event must not take the words that happen to follow for its path.
    if (event && last > next_ && std::holds_alternative<MmapRecord>(event->record) &&
        event->name.find_first_of("/[") != 0)
      event.reset();
    if (!event || holds_event(event->name)) {
      result.unreadable.push_back({line.number, line.text});
      return;
    }
    if (can_follow(last + 1) && may_be_cut_by_terminal(*event, lines_[last], lines_[last + 1].text)) {
      event->name += lines_[++last].text;
      result.guessed.push_back({line.number, event->name});
    } else if (can_follow(last + 1) && continues_path(*event, lines_[last], lines_[last + 1].text, wrap_))
      event->name += (event->name.empty() ? "" : " ") + lines_[++last].text;
    if (text.starts_with("PERF_RECORD_"))
      event->time = time_in((next_ > 0 ? lines_[next_ - 1].text + " " : "") + line.text.substr(0, start));
    result.events.push_back(std::move(*event));
    next_ = last;
  }

  std::vector<MailLine> lines_;
  std::int32_t pid_;
  std::size_t wrap_ = 0;  ///< Lines are wrapped at no fewer columns than this.
  std::size_t next_ = 0;
};

}  // namespace

PastedEvents PastedEvents::parse(std::string_view text, std::int32_t pid) {
  PastedEvents pasted = EventReader(mail_lines(text, false), pid).result;
  PastedEvents unfolded = EventReader(mail_lines(text, true), pid).result;
  if (unfolded.events.size() > pasted.events.size()) pasted = std::move(unfolded);
  if (std::ranges::find(pasted.events, 0, &Event::time) == pasted.events.end())
    std::ranges::stable_sort(pasted.events, {}, &Event::time);
  return pasted;
}

}  // namespace perfsym::core
