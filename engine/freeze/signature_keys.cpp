#include <algorithm>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/freeze/signature_edits.h"
#include "engine/io/wire/wire.h"

namespace graft {
namespace {

/// Old key to new key.
using KeyRenames = std::map<std::string, std::string>;

std::string plain_tensor_name(const std::string& tensor) { return to_string(parse_tensor_name(tensor)); }

SignatureTensor undescribed(const std::string& tensor) {
  const TensorName name = parse_tensor_name(tensor);
  return {fmt::format("{}:{}", name.node, name.port)};
}

/// One without a key goes by its tensor, in a signature too.
const std::string& key_or_tensor(const Endpoint& endpoint) {
  return endpoint.key.empty() ? endpoint.tensor : endpoint.key;
}

class OutputChooser {
 public:
  explicit OutputChooser(Freezing& work) : work_(work), entry_(work.entries.front()) {
    if (!entry_.signature.empty()) declared_ = work.model.signatures.at(entry_.signature);
  }

  /// A name is first a key of the signature, as in the result, and only then a tensor of the graph.
  void choose(const std::string& given) {
    const size_t sign = given.find('=');
    if (sign != std::string::npos && !declared_.outputs.contains(given))
      return add(given.substr(0, sign), given.substr(sign + 1));
    const std::string name = declared_.outputs.contains(given) ? given : plain_tensor_name(given);
    if (!chosen_.insert(name).second) return;
    if (declared_.outputs.contains(name)) return add(name, name);
    // One component is no sparse tensor, so it leaves its key behind.
    const std::string tensor = plain_tensor_name(tensor_for(declared_.outputs, name).tensor);
    if (std::ranges::count(entry_.outputs, tensor, &Endpoint::key) > 0) fail_on_second(tensor);
    entry_.outputs.push_back({tensor, tensor});
  }

  void add(const std::string& key, const std::string& name) {
    if (name.empty() || (key.empty() && !declared_.outputs.contains(name)))
      fail("expected an output as KEY=TENSOR, not '{}={}'", key, name);
    if (std::ranges::count(entry_.outputs, key, key_or_tensor) > 0) fail_on_second(key);
    const bool is_input = declared_.inputs.contains(name) && !declared_.outputs.contains(name);
    const SignatureTensor tensor = tensor_for(is_input ? declared_.inputs : declared_.outputs, name);
    if (!entry_.signature.empty()) work_.model.signatures.at(entry_.signature).outputs[key] = tensor;
    std::ranges::move(endpoints_of({{key, tensor}}), std::back_inserter(entry_.outputs));
  }

 private:
  [[noreturn]] static void fail_on_second(const std::string& key) {
    throw Error(fmt::format("two outputs would have the key '{}'", key), "give one of them another key");
  }

  Freezing& work_;
  Entry& entry_;
  /// As it was, so that two outputs may swap their keys.
  Signature declared_;
  std::set<std::string> chosen_;
};

KeyRenames checked_key_renames(const Freezing& work) {
  std::vector<std::string> keys;
  for (const Entry& entry : work.entries) {
    for (const auto* side : {&entry.inputs, &entry.outputs})
      std::ranges::transform(*side, std::back_inserter(keys), key_or_tensor);
  }
  sort_and_deduplicate(keys);
  KeyRenames renames;
  for (const auto& [from, to] : work.options.key_renames) {
    const std::string what = fmt::format("cannot rename the key '{}' to '{}'", from, to);
    if (!std::ranges::binary_search(keys, from)) {
      const std::string nearest = did_you_mean(from, keys, 3);
      throw Error(what + ": no input or output has it",
                  nearest.empty() ? "the keys are " + list_some(keys) : nearest);
    }
    if (to.empty()) fail("{}: a key cannot be empty", what);
    if (!renames.emplace(from, to).second) fail("{}: it is renamed twice", what);
  }
  return renames;
}

void rename_keys(const KeyRenames& renames, std::vector<Endpoint>& endpoints, SignatureTensors& declared,
                 std::string_view role) {
  SignatureTensors renamed;
  std::map<std::string, std::string> former_keys;
  for (Endpoint& endpoint : endpoints) {
    const std::string former = key_or_tensor(endpoint);
    const auto tensor = endpoint.key.empty() ? declared.end() : declared.find(former);
    if (const auto found = renames.find(former); found != renames.end()) endpoint.key = found->second;
    const std::string& key = key_or_tensor(endpoint);
    if (const std::string& first = former_keys.emplace(key, former).first->second; first != former) {
      throw Error(fmt::format("the {}s '{}' and '{}' would both have the key '{}'", role, first, former, key),
                  "give one of them another key");
    }
    if (!endpoint.key.empty())
      renamed[key] = tensor != declared.end() ? tensor->second : undescribed(endpoint.tensor);
  }
  declared = std::move(renamed);
}

/// A SignatureDef keeps the defaults of its inputs by their keys.
std::string with_defaults_renamed(const std::string& carried_fields, const KeyRenames& renames) {
  constexpr int defaults_field = 4;
  WireWriter signature;
  for (const WireField& field : WireFields({carried_fields})) {
    const auto key = field.is(defaults_field) ? field.find(1) : std::nullopt;
    const auto renamed = key ? renames.find(std::string(key->bytes)) : renames.end();
    if (renamed == renames.end()) {
      signature.append(field.encoded);
      continue;
    }
    WireWriter entry;
    entry.add(1, renamed->second);
    entry.add(2, nested_field(field, {2}).bytes);
    signature.add(defaults_field, entry);
  }
  return signature.flattened();
}

}  // namespace

SignatureTensor tensor_for(const SignatureTensors& tensors, const std::string& name) {
  const auto whole = tensors.find(name);
  return whole != tensors.end() ? whole->second : undescribed(tensor_of_key(tensors, name).value_or(name));
}

std::vector<Endpoint> endpoints_of(const SignatureTensors& tensors) {
  return mapped(keyed_tensors(tensors), [](const KeyedTensor& keyed) {
    const std::string tensor = plain_tensor_name(keyed.tensor);
    return Endpoint{tensor, tensor, keyed.key, keyed.component};
  });
}

void choose_outputs(Freezing& work) {
  OutputChooser chooser(work);
  if (!work.options.outputs.empty()) work.entries.front().outputs.clear();
  for (const std::string& given : work.options.outputs) chooser.choose(given);
  for (const auto& [key, tensor] : work.options.added_outputs) chooser.add(key, tensor);
}

bool has_given_key(const Freezing& work, const Entry& entry, const Endpoint& endpoint, bool is_input) {
  const FreezeOptions& options = work.options;
  if (endpoint.key.empty()) return false;
  if (const auto wanted = options.signatures.find(entry.signature); wanted != options.signatures.end()) {
    if ((is_input ? wanted->second.inputs : wanted->second.outputs).contains(endpoint.key)) return true;
  }
  if (is_input || &entry != &work.entries.front()) return false;
  return std::ranges::any_of(
             options.outputs,
             [&](const std::string& given) { return given.starts_with(endpoint.key + "="); }) ||
         std::ranges::any_of(options.added_outputs,
                             [&](const auto& added) { return added.first == endpoint.key; });
}

std::vector<const Endpoint*> settle_keys(Freezing& work) {
  const KeyRenames renames = checked_key_renames(work);
  std::vector<const Endpoint*> edited;
  for (Entry& entry : work.entries) {
    const size_t before = edited.size();
    for (const bool is_input : {true, false}) {
      for (const Endpoint& endpoint : is_input ? entry.inputs : entry.outputs) {
        if (renames.contains(key_or_tensor(endpoint)) || has_given_key(work, entry, endpoint, is_input) ||
            (!is_input && work.options.signatures.contains(entry.signature)))
          edited.push_back(&endpoint);
      }
    }
    if (edited.size() == before) continue;
    if (entry.signature.empty()) {
      entry.signature = default_signature_name;
      work.model.signatures[entry.signature].method = predict_method;
    }
    Signature& signature = work.model.signatures.at(entry.signature);
    rename_keys(renames, entry.inputs, signature.inputs, "input");
    rename_keys(renames, entry.outputs, signature.outputs, "output");
    signature.carried_fields = with_defaults_renamed(signature.carried_fields, renames);
  }
  return edited;
}

}  // namespace graft
