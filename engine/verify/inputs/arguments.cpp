#include "engine/verify/inputs/arguments.h"

namespace graft {
namespace {

const ArgDef& argument_among(const std::vector<ArgDef>& arguments, const Node& node, size_t place) {
  static const ArgDef unknown;
  for (const ArgDef& argument : arguments) {
    const size_t length = argument_length(node, argument);
    if (place < length) return argument;
    place -= length;
  }
  return unknown;
}

}  // namespace

const ArgDef& argument_at(const Node& node, size_t slot) {
  return argument_among(node.op->inputs, node, slot);
}

const ArgDef& argument_of_output(const Node& node, size_t port) {
  return argument_among(node.op->outputs, node, port);
}

}  // namespace graft
