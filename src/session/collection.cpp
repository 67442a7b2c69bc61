#include "session/collection.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "output/wording.h"

namespace perfsym::core {

namespace {

bool is_database(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         as_text(InputStream(File::open_regular(path)).peek(16)).starts_with("SQLite format 3");
}

}  // namespace

Collection::Collection(SessionOptions options, std::vector<std::string> inputs, StackEdits edits,
                       std::shared_ptr<CodeKnowledge> code)
    : options_(std::move(options)), inputs_(std::move(inputs)), edits_(std::move(edits)) {
  options_.symbols.lines |= edits_.looks_at_files();
  options_.input = inputs_.front();
  options_.samples.filter.forget_matches();
  if (options_.source || !is_database(options_.input)) session_ = std::make_unique<Session>(options_, std::move(code));
  code_ = session_ ? session_->shared_code() : std::make_shared<CodeKnowledge>();
}

Session& Collection::session() {
  return session_ ? *session_
                  : throw Error(inputs_.front() + ": it is a database of sums, and this needs the recording");
}

bool Collection::advance() {
  if (present_ + 1 == inputs_.size()) return false;
  warnings_ = warnings_of_files();
  damage_ = damage();
  for (const bool is_strict : {false, true}) {
    try {
      check_corruption(is_strict);
    } catch (const Error&) {
      failures_[is_strict ? 1 : 0] = std::current_exception();
    }
  }
  open(inputs_[++present_]);
  return true;
}

void Collection::open(const std::string& input) {
  session_.reset();
  options_.input = input;
  session_ = std::make_unique<Session>(options_, code_);
}

Tally Collection::run(SampleSink& sink) {
  Tally tally = run_pipeline(session().workload(), sink);
  tally_.add(tally);
  if (tally.samples() > 0) return tally;
  // An empty result must not take the place of an earlier output.
  if (!sink.needs().records && inputs_.size() == 1) session_->check_corruption();
  if (session_->recording().damage().truncation.empty())
    warnings_.push_back(fmt::format("{}: {}", session_->recording().name(), why_no_samples()));
  return tally;
}

std::string Collection::why_no_samples() const {
  const SampleFilter& filter = session_->samples().filter();
  const auto [first, last] = session_->samples().span();
  if (filter.looks_at_time() && first <= last) {
    return fmt::format("no sample passes the filters; it spans --time {},{}, which is +0,+{}", seconds(first),
                       seconds(last), seconds(last - first));
  }
  return filter.looks_at_origin() || filter.looks_at_code() ? "no sample passes the filters" : "it has no samples";
}

std::string Collection::troubles() const {
  const std::uint64_t samples = tally_.samples();
  const std::uint64_t unnamed = tally_.unnamed(code_->symbolizer);
  std::vector<std::string> troubles;
  if (unnamed > samples / 10) troubles.push_back(percentage(unnamed, samples) + " of samples are in unknown functions");
  const std::uint64_t cut = tally_.cut_stacks() + cut_chains_;
  if (cut > samples / 10) troubles.push_back(percentage(cut, samples) + " of stacks are cut");
  if (skipping_chains_ > samples / 10)
    troubles.push_back(percentage(skipping_chains_, samples) + " of stacks skip a caller");
  return fmt::format("{}", fmt::join(troubles, " and "));
}

std::vector<std::string> Collection::shareable_warnings() const {
  std::vector<std::string> lines = damage();
  const std::set<std::string> of_damage(lines.begin(), lines.end());
  const std::set<std::string_view> binaries = profile_.used_binaries();
  for (std::string& line : warnings()) {
    const auto is_named = [&](std::string_view binary) { return line.find(binary) != std::string::npos; };
    if (!of_damage.contains(line) && (!edits_.removes_frames() || std::ranges::any_of(binaries, is_named)))
      lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<std::string> Collection::damage() const {
  if (!session_) return profile_.damage();
  std::vector<std::string> lines = damage_;
  std::ranges::copy(session_->damage(), std::back_inserter(lines));
  return lines;
}

std::vector<std::string> Collection::warnings() const {
  std::vector<std::string> lines = warnings_of_files();
  if (tally_.samples() > 0) std::ranges::copy(options_.samples.filter.unmatched(), std::back_inserter(lines));
  return lines;
}

std::vector<std::string> Collection::warnings_of_files() const {
  std::vector<std::string> lines = warnings_;
  const std::set<std::string_view> known(warnings_.begin(), warnings_.end());
  std::ranges::copy_if(session_ ? session_->warnings() : code_->diagnostics.warnings(), std::back_inserter(lines),
                       [&](const std::string& line) { return !known.contains(line); });
  return lines;
}

void Collection::check_corruption(bool is_strict) const {
  if (const std::exception_ptr& failure = failures_[is_strict ? 1 : 0]) std::rethrow_exception(failure);
  if (session_) session_->check_corruption(is_strict);
}

}  // namespace perfsym::core
