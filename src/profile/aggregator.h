#pragma once

#include "profile/child_index.h"
#include "profile/profile.h"

namespace perfsym::core {

/// Counts equal stacks together, so that memory follows the number of distinct ones.
class Aggregator : public SampleSink {
 public:
  explicit Aggregator(Session& session) : session_(session) {}

  [[nodiscard]] bool is_ordered() const override { return false; }
  void prepare(unsigned workers, unsigned slots) override;
  void add(Seat seat, const StackedSample& sample) override;
  void between_batches(unsigned worker) override;

  /// Symbolizes what is left. It can be called once.
  Profile finish();

 private:
  /// A root's last stack from the outermost frame. The next one mostly starts in the same way.
  struct Trail {
    std::uint32_t root_node = 0;
    std::vector<std::pair<const Location*, std::uint32_t>> steps;
  };
  using RootKey = std::tuple<const Event*, std::int32_t, std::int32_t, const char*, StackEnd>;
  struct alignas(64) Worker {
    std::vector<Profile::Root> roots;
    std::vector<Profile::Node> nodes;
    ChildIndex children;  ///< By location.
    HashMap<RootKey, Trail> trails;
    std::vector<const Location*> seen;  ///< By id.
    std::vector<const Location*> fresh;
  };

  static std::uint32_t child_of(Worker& worker, std::uint32_t parent, const Location& location);

  Session& session_;
  std::vector<Worker> workers_;
  std::mutex pending_mutex_;
  std::vector<const Location*> pending_;
  bool is_symbolizing_ = false;
};

}  // namespace perfsym::core
