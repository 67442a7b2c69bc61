#include "image/kernel/kallsyms.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "elf/relocatable.h"

namespace perfsym::core {
namespace {

constexpr std::uint64_t kModuleAlignment = 4096;
constexpr std::uint64_t kLargestModuleFunction = std::uint64_t{1} << 18U;

struct KallsymsLine {
  [[nodiscard]] bool is_text() const { return type == 't' || type == 'T' || type == 'w' || type == 'W'; }

  std::uint64_t address = 0;
  std::string_view name;
  std::string_view module;
  char type = 0;
};

std::optional<KallsymsLine> parse_kallsyms_line(std::string_view line) {
  const auto address = parse_hex(take_word(line));
  const std::string_view type = take_word(line);
  const std::string_view name = take_word(line);
  std::string_view module = take_word(line);
  if (!address || type.size() != 1 || name.empty()) return std::nullopt;
  if (!module.empty()) {
    if (module.size() < 3 || module.front() != '[' || module.back() != ']') return std::nullopt;
    module = module.substr(1, module.size() - 2);
  }
  return KallsymsLine{*address, name, module, type[0]};
}

/// The linker's marks for where a part of the kernel starts or ends. They name no code.
bool is_boundary(std::string_view name) {
  return name.starts_with('_') &&
         (name == "_text" || name == "_stext" || name == "_etext" || name == "_sinittext" || name == "_einittext" ||
          name.ends_with("_text_start") || name.ends_with("_text_end"));
}

/// Of several names for one address perf prints the last in the kernel's own order, which this follows.
auto kallsyms_rank(const KallsymsLine& line) {
  return std::tuple(line.is_text(), !is_boundary(line.name), line.type == 'W' || line.type == 'w',
                    leading_underscores(line.name), line.name);
}

Binding binding_of(char type) {
  if (type == 'W' || type == 'w') return Binding::weak;
  return type >= 'a' ? Binding::local : Binding::global;
}

/// A last line without its end may have lost part of its name or its module, so only its address counts.
void disown_cut_line(std::string_view text, KallsymsLine& last) {
  if (!text.ends_with('\n') && !text.ends_with('\r') && last.module.empty() && last.name.end() == text.end())
    last.name = {};
}

/// What is known of one module while the list is read.
struct ListedModule {
  std::vector<Symbol> symbols;  ///< Of its code, in order.
  std::uint64_t init_function = 0;
};

/// The start-up code is the run of symbols around `init_function`. Like the text, it starts on a page of its own.
std::span<Symbol> init_symbols(std::span<Symbol> symbols, std::uint64_t init_function) {
  const auto starts_page = [](const Symbol& symbol) { return symbol.start.value % kModuleAlignment == 0; };
  const auto after = std::ranges::upper_bound(symbols, ElfAddress{init_function}, {}, &Symbol::start);
  const auto first = std::find_if(std::reverse_iterator(after), symbols.rend(), starts_page);
  if (first == symbols.rend()) return {};
  if (first.base() - 1 != symbols.begin()) return {first.base() - 1, symbols.end()};
  const auto text = std::find_if(after, symbols.end(), starts_page);
  return text == symbols.end() ? std::span<Symbol>() : std::span(symbols.begin(), text);
}

/// Makes the symbols count from `origin`, and returns where they were.
Kallsyms::Module::Range rebase(std::span<Symbol> symbols, ElfAddress origin) {
  if (symbols.empty()) return {};
  const Kallsyms::Module::Range range{symbols.front().start.value / kModuleAlignment * kModuleAlignment,
                                      symbols.back().start.value + symbols.back().size};
  for (Symbol& symbol : symbols) symbol.start = origin + (symbol.start.value - range.start);
  return range;
}

Kallsyms::Module laid_out(ListedModule listed, bool is_starting) {
  const std::span<Symbol> all = listed.symbols;
  const std::span<Symbol> init = is_starting ? init_symbols(all, listed.init_function) : std::span<Symbol>();
  const std::span<Symbol> text =
      init.data() == all.data() ? all.subspan(init.size()) : all.first(all.size() - init.size());
  return {rebase(text, {0}), rebase(init, kModuleInitText), SymbolTable(std::move(listed.symbols))};
}

}  // namespace

Kallsyms::Kallsyms(std::string_view text) {
  std::vector<KallsymsLine> lines;
  lines.reserve(text.size() / 36);
  std::map<std::string_view, ListedModule> modules;
  std::set<std::string_view> starting;
  for (std::string_view rest = without_byte_order_mark(text); !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (const auto parsed = parse_kallsyms_line(line)) {
      const bool is_label = parsed->name.starts_with('$') || parsed->name.starts_with(".L");
      // Until a module has started, the kernel lists its files and what it imports too.
      const bool is_elsewhere =
          !parsed->module.empty() && std::string_view("auU").find(parsed->type) != std::string_view::npos;
      if (is_elsewhere) starting.insert(parsed->module);
      if (parsed->name == "init_module") modules[parsed->module].init_function = parsed->address;
      if (parsed->address != 0 && !is_label && !is_elsewhere) lines.push_back(*parsed);
    } else if (!rest.empty() && !trimmed(line).empty()) {
      ++unreadable_lines_;
    }
  }
  if (!lines.empty()) disown_cut_line(text, lines.back());
  // The kernel's own lines come first and in order, so usually only those of modules need sorting.
  const auto by_address = [](const KallsymsLine& a, const KallsymsLine& b) { return a.address < b.address; };
  const auto unsorted = std::is_sorted_until(lines.begin(), lines.end(), by_address);
  std::sort(unsorted, lines.end(), by_address);
  std::inplace_merge(lines.begin(), unsorted, lines.end(), by_address);

  std::vector<Symbol> kernel;
  kernel.reserve(lines.size());
  for (auto first = lines.begin(); first != lines.end();) {
    const auto next =
        std::find_if(first, lines.end(), [&](const KallsymsLine& line) { return line.address != first->address; });
    const KallsymsLine& line = *std::max_element(
        first, next, [](const auto& a, const auto& b) { return kallsyms_rank(a) < kallsyms_rank(b); });
    first = next;
    std::uint64_t size = (next == lines.end() ? UINT64_MAX : next->address) - line.address;
    // Other code may start on the next page, and be gone from the list.
    if (!line.module.empty() && (next == lines.end() || next->module != line.module || size > kLargestModuleFunction))
      size = std::min(size, kModuleAlignment - line.address % kModuleAlignment);
    const Symbol symbol{line.name, {line.address}, size, binding_of(line.type), !line.is_text()};
    if (line.name.empty() || line.name == "_etext" || line.name == "_einittext") continue;
    if (line.module.empty() && (line.is_text() || !kernel.empty())) kernel.push_back(symbol);
    if (!line.module.empty() && line.is_text()) modules[line.module].symbols.push_back(symbol);
  }
  // Nothing marks where the last function of a list without _etext ends. perf allows it the rest of its page and one
  // more.
  if (!kernel.empty()) {
    Symbol& last = kernel.back();
    last.size = std::min(last.size, 2 * kModuleAlignment - last.start.value % kModuleAlignment);
  }
  kernel_ = SymbolTable(std::move(kernel));
  for (auto& [name, listed] : modules) {
    if (!listed.symbols.empty()) modules_[module_name_of(name)] = laid_out(std::move(listed), starting.contains(name));
  }
}

bool Kallsyms::is_restricted(std::string_view text) {
  bool has_symbols = false;
  for (text = without_byte_order_mark(text); !text.empty();) {
    const auto line = parse_kallsyms_line(take_line(text));
    if (line && line->address != 0) return false;
    has_symbols = has_symbols || line.has_value();
  }
  return has_symbols;
}

std::optional<std::uint64_t> Kallsyms::address_of(std::string_view text, std::string_view name) {
  text = without_byte_order_mark(text);
  for (std::size_t at = text.find(name); at != std::string_view::npos && !name.empty(); at = text.find(name, at)) {
    std::string_view rest = text.substr(text.find_last_of("\r\n", at) + 1);
    const auto line = parse_kallsyms_line(take_line(rest));
    if (line && line->name == name && line->module.empty() && line->address != 0) return line->address;
    at = text.size() - rest.size();
  }
  return std::nullopt;
}

const Kallsyms::Module* Kallsyms::module(std::string_view name) const {
  const auto found = modules_.find(name);
  return found == modules_.end() ? nullptr : &found->second;
}

std::string module_name_of(std::string_view path) {
  std::string_view stem = base_name(path);
  if (stem.starts_with('[') && stem.ends_with(']')) stem = stem.substr(1, stem.size() - 2);
  std::string name(stem.substr(0, stem.rfind(".ko")));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace perfsym::core
