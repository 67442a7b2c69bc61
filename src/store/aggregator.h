#pragma once

#include "pipeline/pipeline.h"
#include "store/child_index.h"
#include "store/leaf_table.h"

namespace perfsym::core {

/// Counts equal stacks together, so that memory follows the number of distinct ones.
class Aggregator : public SampleSink {
 public:
  /// How much is kept apart. Threads that run the same code have mostly the same stacks, so each step costs time and
  /// memory.
  enum class Detail : std::uint8_t { thread_names, threads, samples };

  Aggregator(CodeKnowledge& code, Detail detail) : code_(code), detail_(detail) {}

  [[nodiscard]] Needs needs() const override { return {.names = true}; }
  void prepare(unsigned workers, unsigned slots) override;
  void add(Seat seat, const StackedSample& sample) override;
  void finish_batch(unsigned worker) override;
  void look_up_names() override;

  /// Symbolizes what is left. It can be called once.
  Profile finish();

 private:
  using RootKey = std::tuple<const Event*, std::int32_t, std::int32_t, const char*, StackEnd>;
  /// A thread's last stack from the outermost frame. The next one mostly starts in the same way.
  struct LastStack {
    RootKey key;
    std::uint32_t root_node = 0;
    std::size_t length = 0;                                      ///< The steps that are valid.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> steps;  ///< Locations and their nodes.
  };
  /// The last step of a stack. It is counted at the end of the batch, by when its slot has been fetched.
  struct Leaf {
    std::uint32_t parent = 0;
    std::uint32_t location_id = 0;
    const Location* location = nullptr;
    std::uint64_t period = 0;
  };

  struct alignas(64) Worker {
    std::vector<Profile::Root> roots;
    std::vector<Profile::Node> nodes;
    ChildIndex children;  ///< By location.
    HashMap<RootKey, std::uint32_t> root_nodes;
    HashMap<RootKey, std::unique_ptr<LastStack>> last_stacks;
    std::array<LastStack*, 64> recent{};  ///< By thread.
    std::vector<const Location*> seen;    ///< By id.
    std::vector<const Location*> fresh;
    LeafTable leaves;
    std::vector<Leaf> new_leaves;
    std::vector<std::pair<std::uint64_t, std::vector<Profile::Moment>>> batches;  ///< With their numbers.
  };

  static std::uint32_t child_of(Worker& worker, std::uint32_t parent, const StackFrame& frame);
  static void note_location(Worker& worker, const Location* location, std::uint32_t id);
  LastStack& find_last_stack(Worker& worker, const RootKey& key, std::string_view comm) const;
  static void add_moment(Worker& worker, std::uint64_t batch, const Profile::Moment& moment);
  static void add_leaves(Worker& worker);

  CodeKnowledge& code_;
  Detail detail_;
  std::vector<Worker> workers_;
  std::mutex pending_mutex_;
  std::vector<const Location*> pending_;
  bool is_symbolizing_ = false;
};

}  // namespace perfsym::core
