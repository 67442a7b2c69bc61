#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>

#include "code/code_knowledge.h"
#include "machine/machines.h"

namespace perfsym::core {
namespace {

constexpr std::uint64_t kPage = 4096;
constexpr std::uint64_t kBase = 0x7f0000000000;
constexpr std::uint64_t kPages = 96;

/// For each page: its file and its offset in that.
using Pages = std::vector<std::optional<std::pair<std::string, std::uint64_t>>>;

void expect_same(const AddressSpace& space, const Pages& pages) {
  for (std::uint64_t page = 0; page < pages.size(); ++page) {
    for (const std::uint64_t byte : {std::uint64_t{0}, kPage - 1}) {
      const RuntimeAddress address{kBase + page * kPage + byte};
      const Mapping* mapping = space.find(address);
      ASSERT_EQ(mapping != nullptr, pages[page].has_value()) << "page " << page;
      if (mapping == nullptr) continue;
      ASSERT_EQ(mapping->path, pages[page]->first);
      ASSERT_EQ(mapping->offset_of(address).value, pages[page]->second + byte);
    }
  }
}

class PageModel : public testing::TestWithParam<unsigned> {};

TEST_P(PageModel, AgreesAfterRandomMmapsForksAndExecs) {
  std::mt19937 random(GetParam());
  const Metadata metadata;
  CodeKnowledge code;
  Machines machines(metadata, code.catalog);
  Machine& host = machines.host();
  std::vector<Pages> model{Pages(kPages)};
  std::vector<std::pair<ViewRef, Pages>> snapshots;

  for (std::uint64_t time = 1; time < 1500; ++time) {
    const std::size_t process = random() % model.size();
    const auto pid = static_cast<std::int32_t>(100 + process);
    const auto action = random() % 100;
    if (action < 3) {
      const auto child = static_cast<std::int32_t>(100 + model.size());
      host.on_fork({.pid = child, .parent_pid = pid, .tid = child, .parent_tid = pid}, time);
      model.push_back(model[process]);
    } else if (action < 5) {
      host.on_comm({.pid = pid, .tid = pid, .name = "program", .is_exec = true}, time);
      model[process] = Pages(kPages);
    } else {
      const std::uint64_t first = random() % kPages;
      const std::uint64_t count = 1 + random() % std::min<std::uint64_t>(kPages - first, action < 15 ? kPages : 6);
      const std::uint64_t offset = random() % 50 * kPage;
      const std::string path = "/lib/" + std::to_string(random() % 7);
      host.on_mmap({.pid = pid,
                    .tid = pid,
                    .start = kBase + first * kPage,
                    .length = count * kPage,
                    .offset = offset,
                    .protection = PROT_EXEC,
                    .path = path},
                   time);
      for (std::uint64_t page = 0; page < count; ++page) model[process][first + page] = {path, offset + page * kPage};
    }
    // Between snapshots the tree changes in place.
    if (random() % GetParam() == 0) snapshots.emplace_back(host.view(pid, pid, time), model[process]);
  }

  // Checking only now also shows that no later change has reached into an earlier view.
  for (const auto& [view, pages] : snapshots) ASSERT_NO_FATAL_FAILURE(expect_same(view->user, pages));
}

INSTANTIATE_TEST_SUITE_P(Seeds, PageModel, testing::Range(1U, 9U));

}  // namespace
}  // namespace perfsym::core
