#include "engine/language/rule_set.h"
#include "engine/rewrite/driver.h"
#include "tests/fuzz/harness.h"

namespace graft::fuzzing {

void exercise(std::string_view input) { parse_rules(std::string(input), vocabulary()); }

}  // namespace graft::fuzzing
