#include "engine/audit/report_packing.h"

#include "engine/audit/history_sentences.h"
#include "engine/base/columns.h"
#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

Json packed_names(const std::vector<std::string>& names, TextTable& texts) {
  return mapped(names, [&](const std::string& name) { return texts.place_of(name); });
}

Json packed_ports(const std::vector<Port>& ports) {
  return mapped(ports, [](Port port) { return Json::array({port.node, port.index}); });
}

/// A constant's value, or the attributes that are not the op's defaults.
std::string node_particulars(const Node& node) {
  constexpr size_t most_characters = 200;
  if (constant_of(node) != nullptr) return shortened(to_string(node.attr("value")), most_characters);
  std::vector<std::string> attrs;
  for (const auto& [name, value] : node.attrs) {
    const AttrDef* declared = node.op->find_attr(name);
    if (name.starts_with('_') || (declared != nullptr && declared->default_value == value)) continue;
    attrs.push_back(name + "=" + to_string(value));
  }
  return shortened(join(attrs, ", "), most_characters);
}

Json packed_excerpt(const Excerpt& side, TextTable& texts) {
  const Json nodes = mapped(side.nodes, [&](const Excerpt::Entry& entry) {
    const Node& node = *entry.node;
    return Json::array({entry.id, texts.place_of(node.name), texts.place_of(node.op->name),
                        texts.place_of(node_particulars(node)), packed_ports(entry.inputs),
                        entry.control_inputs});
  });
  return Json::array({nodes, packed_ports(side.results)});
}

Json packed_evidence(const Evidence& evidence, TextTable& texts) {
  const Json bindings = mapped(evidence.bindings, [&](const auto& binding) {
    return Json::array({texts.place_of(binding.first), texts.place_of(binding.second)});
  });
  const Json inputs = mapped(evidence.inputs, [&](const Evidence::Input& input) {
    const std::string type = input.dtype == DType::invalid ? "?" : describe_type(input.dtype, input.shape);
    return Json::array({input.port.node, input.port.index, texts.place_of(input.name), texts.place_of(type)});
  });
  return Json::array(
      {bindings, inputs, packed_excerpt(evidence.before, texts), packed_excerpt(evidence.after, texts)});
}

/// A number for each phrase, with its kind in the two lowest bits.
Json packed_sentence(const Sentence& sentence, TextTable& texts) {
  return mapped(sentence, [&](const Phrase& phrase) {
    return 4 * texts.place_of(phrase.text) + static_cast<size_t>(phrase.kind);
  });
}

}  // namespace

size_t TextTable::place_of(const std::string& text) {
  const auto [place, is_new] = places_.try_emplace(text, texts_.size());
  if (is_new) texts_.push_back(printable(text));
  return place->second;
}

Json packed_firing(const Firing& firing, TextTable& texts) {
  return Json::array({texts.place_of(firing.rewriter->id), firing.round, texts.place_of(firing.function),
                      packed_names(firing.removed, texts), packed_names(firing.added, texts),
                      packed_names(firing.changed, texts),
                      firing.evidence ? packed_evidence(*firing.evidence, texts) : Json()});
}

Json packed_event(const LinkedEvent& link, TextTable& texts) {
  Json packed = Json::array(
      {link.event.firing->index, packed_sentence(event_sentence(link.event, link.of_function), texts)});
  if (!link.event.successor.empty()) packed.push_back(texts.place_of(link.now));
  if (link.next != nullptr) packed.push_back(link.next->number);
  return packed;
}

Json packed_history(const HistoryIndex& index, const Subject& subject, TextTable& texts) {
  const NodeHistory history = index.outline(subject);
  const Json failed_checks = mapped(history.violations, [&](const StoredViolation* violation) {
    return Json::array({packed_sentence(failed_check_sentence(*violation), texts), violation->message});
  });
  return Json::array({texts.place_of(subject.name),
                      subject.is_function ? Json() : Json(texts.place_of(subject.function)),
                      texts.place_of(fate_name(history.fate)),
                      packed_sentence(history_headline(index.audit(), history), texts),
                      mapped(subject.events, &LinkedEvent::number), failed_checks});
}

Json packed_alias(const HistoryLookup& lookup, const std::string& alias, TextTable& texts) {
  return Json::array({texts.place_of(alias), mapped(lookup.find(alias, "").subjects, &Subject::number)});
}

}  // namespace graft
