#include "engine/ops/op.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "engine/base/embedded.h"
#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "engine/ops/builtin_attrs.h"
#include "engine/ops/defined_ops.h"
#include "engine/ops/op_proto.h"
#include "engine/ops/traits.h"
#include "proto/graph.pb.h"

namespace graft {
namespace {

/// Parses a built-in op's lines of the tables only when the op is first asked for.
class OpRegistry {
 public:
  static OpRegistry& instance() {
    static OpRegistry registry;
    return registry;
  }

  Op* find(std::string_view name) {
    if (const auto known = by_name_.find(name); known != by_name_.end()) return known->second;
    const std::string_view signature = line_for(signatures_, name);
    if (signature.empty()) return nullptr;
    pb::OpList list;
    if (!google::protobuf::TextFormat::ParseFromString(std::string(signature), &list)) {
      fail("the built-in signature of {} is damaged", name);
    }
    Op op = from_proto(list.op(0));
    op.origin = Op::Origin::builtin;
    add_traits(op, line_for(traits_, name));
    op.kernels = line_for(kernels_, name);
    return &add(std::move(op));
  }

  Op& find_or_add(std::string_view name) {
    Op* const op = find(name);
    return op != nullptr ? *op : add({.name = std::string(name)});
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names =
        mapped(signatures_, [](const Line& line) { return std::string(line.name); });
    for (const Op& op : ops_) {
      if (op.origin == Op::Origin::taught) names.push_back(op.name);
    }
    return names;
  }

  bool some_builtin_has(std::string_view attr) {
    const std::string written = fmt::format("attr {{ name: \"{}\"", attr);
    return std::ranges::any_of(signatures_, [&](const Line& line) {
      return line.text.find(written) != std::string_view::npos && find(line.name)->find_attr(attr) != nullptr;
    });
  }

  std::mutex mutex;

 private:
  struct Line {
    std::string_view name;
    std::string_view text;
  };

  /// The lines of a table, in each of which an op's name lies between `lead` and `end`.
  static std::vector<Line> lines_of(std::string_view path, std::string_view lead, char end) {
    std::vector<Line> lines;
    for (std::string_view rest = embedded_file(path); !rest.empty();) {
      const std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
      if (text.starts_with('#')) continue;
      lines.push_back({text.substr(lead.size(), text.find(end, lead.size()) - lead.size()), text});
    }
    return lines;
  }

  static std::string_view line_for(const std::vector<Line>& lines, std::string_view name) {
    const auto line = std::ranges::lower_bound(lines, name, {}, &Line::name);
    return line != lines.end() && line->name == name ? line->text : "";
  }

  OpRegistry() {
    add_traits(add({.name = std::string(control_sink_op), .origin = Op::Origin::builtin}),
               "_ControlRetval exact pure structural");
  }

  Op& add(Op op) {
    Op& added = ops_.emplace_back(std::move(op));
    by_name_.emplace(added.name, &added);
    return added;
  }

  std::vector<Line> signatures_ = lines_of("proto/op_signatures.pbtxt", "op { name: \"", '"');
  std::vector<Line> traits_ = lines_of("proto/op_traits.txt", "", ' ');
  std::vector<Line> kernels_ = lines_of("proto/op_kernels.txt", "", ' ');
  std::deque<Op> ops_;
  std::unordered_map<std::string_view, Op*> by_name_;
};

const Op* op_in_scope(std::string_view name) {
  const OpScope::Ops& ops = OpScope::visible_ops();
  const auto found = ops.find(name);
  return found == ops.end() ? nullptr : found->second;
}

}  // namespace

const AttrDef* Op::find_attr(std::string_view attr) const {
  const auto found = std::ranges::find(attrs, attr, &AttrDef::name);
  return found == attrs.end() ? nullptr : &*found;
}

const Op* find_op(std::string_view name) {
  if (const Op* op = op_in_scope(name)) return op;
  OpRegistry& registry = OpRegistry::instance();
  const std::lock_guard lock(registry.mutex);
  const Op* op = registry.find(name);
  return op != nullptr && op->has_signature() ? op : nullptr;
}

const Op& op_named(std::string_view name) {
  if (const Op* op = op_in_scope(name)) return *op;
  OpRegistry& registry = OpRegistry::instance();
  const std::lock_guard lock(registry.mutex);
  return registry.find_or_add(name);
}

bool some_builtin_op_has(std::string_view attr) {
  OpRegistry& registry = OpRegistry::instance();
  const std::lock_guard lock(registry.mutex);
  return registry.some_builtin_has(attr);
}

void teach_op(Op op) {
  OpRegistry& registry = OpRegistry::instance();
  const std::lock_guard lock(registry.mutex);
  Op& known = registry.find_or_add(op.name);
  if (known.has_signature()) return;
  known.origin = Op::Origin::taught;
  known.inputs = std::move(op.inputs);
  known.outputs = std::move(op.outputs);
  known.attrs = std::move(op.attrs);
  known.stateful = op.stateful;
  known.commutative = op.commutative;
}

std::vector<std::string> op_names() {
  OpRegistry& registry = OpRegistry::instance();
  const std::lock_guard lock(registry.mutex);
  std::vector<std::string> names = registry.names();
  for (const auto& [name, op] : OpScope::visible_ops()) names.emplace_back(name);
  sort_and_deduplicate(names);
  return names;
}

}  // namespace graft
