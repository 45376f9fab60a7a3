#include "engine/ops/traits.h"

#include <algorithm>

#include "engine/base/embedded.h"
#include "engine/base/text.h"
#include "engine/interpreter/session.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::vector<std::string> ops_with_traits() {
  std::vector<std::string> names;
  for (const std::string& line : split(trimmed(embedded_file("proto/op_traits.txt")), '\n')) {
    if (!line.starts_with('#')) names.push_back(split(line, ' ')[0]);
  }
  return names;
}

TEST_CASE("every op that the interpreter runs states its traits") {
  const std::vector<std::string> stated = ops_with_traits();
  for (const std::string& name : op_names()) {
    const Op& op = op_named(name);
    if (op.origin != Op::Origin::builtin || !can_run(op)) continue;
    CHECK_MESSAGE(std::ranges::count(stated, name) == 1, "proto/op_traits.txt needs one line for ", name);
  }
}

TEST_CASE("the table of traits is sorted, and names only ops") {
  const std::vector<std::string> stated = ops_with_traits();
  CHECK(std::ranges::is_sorted(stated));
  for (const std::string& name : stated) CHECK_MESSAGE(find_op(name) != nullptr, name);
}

TEST_CASE("a line of traits must state its rounding, and use only known words") {
  Op op{.name = "New"};
  CHECK(error_of([&] { add_traits(op, "New saturates"); }) == Has{"must start with its rounding"});
  CHECK(error_of([&] { add_traits(op, "New exact saturate"); }) == Has{"unknown word 'saturate'"});
}

TEST_CASE("every product, sum and convolution is known to add up in an open order") {
  for (const std::string& name : kernel_names()) {
    const auto is_in_name = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (std::ranges::any_of(std::array{"MatMul", "Conv", "Sum", "Prod", "Mean", "Bincount"}, is_in_name))
      CHECK_MESSAGE(op_named(name).rounding == Rounding::summation, name);
  }
}

}  // namespace
}  // namespace graft::testing
