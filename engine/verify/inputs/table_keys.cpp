#include "engine/verify/inputs/table_keys.h"

#include <charconv>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/graph/resources.h"
#include "engine/graph/traversal.h"
#include "engine/interpreter/state.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

std::string table_identity(const Node& table) { return resource_identity(table).value_or(table.name); }

const Node& producer_behind_identities(const Graph& graph, NodeId id, size_t slot) {
  return graph.node(forwarded_source(graph, graph.input(id, slot)).node);
}

/// The file's keys as texts, and as numbers where they all are.
Tensor parse_keys(std::string_view content, int64_t column, char delimiter) {
  constexpr size_t most_bytes = 1 << 20;
  constexpr int64_t line_number = -1;
  std::vector<std::string> texts;
  std::vector<int64_t> numbers;
  for (std::string& line : split(content.substr(0, most_bytes), '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty()) continue;
    if (column >= 0) {
      const std::vector<std::string> fields = split(line, delimiter);
      if (column >= std::ssize(fields)) continue;
      line = fields[column];
    }
    int64_t number = std::ssize(texts);
    const char* end = line.data() + line.size();
    if (column == line_number || std::from_chars(line.data(), end, number).ptr == end)
      numbers.push_back(number);
    texts.push_back(std::move(line));
  }
  if (numbers.size() == texts.size()) return Tensor::of<int64_t>({std::ssize(numbers)}, numbers);
  return Tensor::of<std::string>({std::ssize(texts)}, texts);
}

}  // namespace

Tensor TableKeys::keys_in_file(const Graph& graph, NodeId initializer) const {
  const Node& node = graph.node(initializer);
  const Node& source = producer_behind_identities(graph, initializer, 1);
  std::vector<std::filesystem::path> files;
  for (const Asset& asset : model_.assets) {
    if (parse_tensor_name(asset.tensor).node == source.name) files.push_back(asset.path);
  }
  if (const Constant* path = constant_of(source); path != nullptr && files.empty()) {
    // The interpreter decides which files a model may read.
    const SessionOptions options;
    try {
      files.push_back(SessionState(model_, options).model_file(path->tensor().item<std::string>()));
    } catch (const Error&) {
      return {};
    }
  }
  if (files.empty()) {
    for (const Asset& asset : model_.assets) files.push_back(asset.path);
  }
  std::error_code ignored;
  if (files.empty() || !std::filesystem::is_regular_file(files[0], ignored)) return {};
  const std::string& delimiter = node.attr("delimiter").text();
  return parse_keys(read_file(files[0]).bytes, node.attr("key_index").integer(),
                    delimiter.empty() ? '\t' : delimiter[0]);
}

void TableKeys::collect(const Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    const Op& op = *graph.node(id).op;
    if (graph.inputs(id).size() < 2) continue;
    Tensor keys;
    if (op.has(Trait::adds_keys_from_file)) {
      keys = keys_in_file(graph, id);
    } else if (op.has(Trait::adds_keys)) {
      if (const Constant* listed = constant_of(producer_behind_identities(graph, id, 1)))
        keys = listed->tensor();
    }
    if (keys.size() > 0)
      (*by_table_)[table_identity(producer_behind_identities(graph, id, 0))].push_back(keys);
  }
}

const std::map<std::string, Tensors>& TableKeys::by_table() {
  if (by_table_) return *by_table_;
  by_table_.emplace();
  collect(model_.graph);
  for (const auto& [name, function] : model_.functions) collect(function.body);
  for (const auto& [name, saved] : model_.tables) {
    const std::optional<NodeId> table = model_.graph.find(name);
    const Tensor keys = saved.keys.read();
    if (table && keys.size() > 0) (*by_table_)[table_identity(model_.graph.node(*table))].push_back(keys);
  }
  return *by_table_;
}

Tensors TableKeys::of(const Node& table) {
  const auto found = by_table().find(table_identity(table));
  return found != by_table().end() ? found->second : all();
}

Tensors TableKeys::all() {
  Tensors keys;
  for (const auto& [table, own] : by_table()) keys.insert(keys.end(), own.begin(), own.end());
  return keys;
}

}  // namespace graft
