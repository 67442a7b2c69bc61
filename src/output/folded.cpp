#include "output/folded.h"

#include "base/text_buffer.h"

namespace perfsym::core {

void write_folded(const CallTree& tree, OutputFile& output) {
  constexpr std::size_t kLongLine = 16 << 10;
  TextBuffer text;
  TextBuffer path;
  std::vector<std::size_t> lengths{0};
  tree.walk([&](std::uint32_t index, std::size_t depth) {
    const CallTree::Node& node = tree.nodes()[index];
    path.truncate(lengths[depth]);
    if (depth > 0) path.add(';');
    path.add(tree.labels()[node.label].text);
    lengths.resize(depth + 1);
    lengths.push_back(path.size());
    if (node.self[0] == 0) return;
    path.add(' ');
    path.add_decimal(node.self[0]);
    path.add('\n');
    // Templates make lines so long that copying one costs more than a system call.
    if (path.size() < kLongLine) {
      text.add(path.view());
      write_if_large(text, output);
    } else {
      output.write(text.view());
      text.clear();
      output.write(path.view());
    }
  });
  output.write(text.view());
}

}  // namespace perfsym::core
