#pragma once

#include "engine/packs/pack.h"

// The entries of a rule's or a check's `tests`, from YAML. Each has a `given` and an `expect`.

namespace graft {

/// Its `name` or `description`, or else "test N".
std::string test_name(const Yaml& written, size_t number);
/// After the test's `with`.
Params test_params(const Yaml& written, Params params);

/// Each fills in the graphs of a test, and what is expected of them.
void read_test_graphs(const Yaml& written, const std::vector<std::string>& custom_ops, RuleTest& test);
void read_test_graphs(const Yaml& written, const std::vector<std::string>& custom_ops, CheckTest& test);

}  // namespace graft
