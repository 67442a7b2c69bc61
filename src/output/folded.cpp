#include "output/folded.h"

#include "output/text_sink.h"

namespace perfsym::core {

void write_folded(const CallTree& tree, OutputFile& output) {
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
    text.add(path.view());
    text.add(' ');
    text.add_decimal(node.self[0]);
    text.add('\n');
    write_if_large(text, output);
  });
  output.write(text.view());
}

}  // namespace perfsym::core
