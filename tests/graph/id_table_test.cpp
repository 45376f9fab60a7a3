#include "engine/base/id_table.h"

#include <random>
#include <set>

#include "tests/support/testing.h"

namespace graft::testing {
namespace {

TEST_CASE("an id table agrees with a set, also when hashes collide and wrap around") {
  const auto crowded_hash = [](uint32_t id) { return ~uint64_t{id % 13}; };
  std::mt19937 random(1);
  IdTable table;
  std::set<uint32_t> expected;
  int disagreements = 0;
  for (int step = 0; step < 5000; ++step) {
    const uint32_t id = random() % 100;
    const bool is_found =
        table.find(crowded_hash(id), [&](uint32_t other) { return other == id; }).has_value();
    disagreements += is_found == expected.contains(id) ? 0 : 1;
    if (expected.insert(id).second) {
      table.insert(crowded_hash(id), id);
    } else {
      expected.erase(id);
      table.erase(crowded_hash(id), id);
    }
  }
  CHECK(disagreements == 0);
  CHECK(table.size() == expected.size());
}

}  // namespace
}  // namespace graft::testing
