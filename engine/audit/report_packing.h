#pragma once

#include <string>
#include <unordered_map>

#include "engine/audit/history_lookup.h"
#include "engine/base/json.h"
#include "engine/graph/journal.h"

// The report's data, as the arrays that assets/data.js unpacks. Each text is replaced by its place in one
// table, which keeps the page small.

namespace graft {

class TextTable {
 public:
  size_t place_of(const std::string& text);
  const Json& all() const { return texts_; }

 private:
  std::unordered_map<std::string, size_t> places_;
  Json texts_ = Json::array();
};

Json packed_firing(const Firing& firing, TextTable& texts);
Json packed_event(const LinkedEvent& link, TextTable& texts);
Json packed_history(const HistoryIndex& index, const Subject& subject, TextTable& texts);
/// The alias, and the histories that `graft why` gives for it.
Json packed_alias(const HistoryLookup& lookup, const std::string& alias, TextTable& texts);

}  // namespace graft
