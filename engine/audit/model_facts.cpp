#include "engine/audit/model_facts.h"

#include <fmt/format.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

std::string digest_text(uint64_t hash) { return fmt::format("(hash {:016x})", hash); }

std::string saved_tensor_fact(const SavedTensor& saved) {
  constexpr int64_t most_shown = 8;
  try {
    const Tensor tensor = saved.read();
    return fmt::format(
        "{} {}", describe_type(tensor),
        tensor.size() <= most_shown ? format_values(tensor, most_shown) : digest_text(hash_of(tensor)));
  } catch (const Error& error) {
    throw error.within("comparing saved values");
  }
}

void add_signature_facts(const std::string& name, const Signature& signature, NamedFacts& facts) {
  facts[fmt::format("signature {}", name)] = "method " + quoted_text(signature.method);
  for (const auto& [role, tensors] :
       {std::pair("input", &signature.inputs), {"output", &signature.outputs}}) {
    for (const auto& [key, entry] : *tensors) {
      const std::string place = entry.components.empty() ? entry.tensor : join(entry.components, ", ");
      facts[fmt::format("signature {}, {} {}", name, role, key)] =
          fmt::format("{} {}", place, describe_type(entry.dtype, entry.shape));
    }
  }
}

}  // namespace

NamedFacts facts_of_model(const Model& model) {
  NamedFacts facts = {{"producer", std::to_string(model.producer)}};
  if (!model.boundary.initializers.empty()) facts["run first"] = join(model.boundary.initializers, ", ");
  for (const auto& [name, signature] : model.signatures) add_signature_facts(name, signature, facts);
  for (const auto& [name, saved] : model.variables) facts["variable " + name] = saved_tensor_fact(saved);
  for (const auto& [name, table] : model.tables)
    facts["table " + name] = saved_tensor_fact(table.keys) + " to " + saved_tensor_fact(table.values);
  for (const Asset& asset : model.assets) {
    facts["asset " + asset.tensor] =
        quoted_text(asset.filename) + " " + digest_text(hash_bytes(read_file(asset.path).bytes));
  }
  for (const auto& [name, collection] : model.collections) {
    facts["collection " + name] = collection.carried_fields.empty()
                                      ? "[" + join(collection.nodes, ", ") + "]"
                                      : digest_text(hash_bytes(collection.carried_fields));
  }
  return facts;
}

NamedFacts facts_of_function(const Function& function) {
  const auto arguments = mapped(function.arguments, [&](NodeId id) { return function.body.name(id); });
  NamedFacts facts = {
      {"interface", fmt::format("({}) -> ({}){}", join(arguments, ", "), join(function.result_names, ", "),
                                function.stateful ? ", stateful" : "")}};
  for (const auto& [name, value] : function.attrs) facts["attribute " + name] = to_string(value);
  return facts;
}

}  // namespace graft
