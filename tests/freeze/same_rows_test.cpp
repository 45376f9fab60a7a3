#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

Model user_and_items(const std::string& user = "[?]", const std::string& items = "[?]") {
  Model model = model_of("u = Placeholder(dtype=float32, shape=" + user +
                         "); i = Placeholder(dtype=float32, shape=" + items +
                         ")\n"
                         "w = Placeholder(dtype=float32, shape=[?]); y = Pack([u, i], axis=1) * Sum(w, 0)");
  sign(model, "serving_default", {{"user", "u"}, {"item", "i"}, {"a_weight", "w"}}, {{"y", "y"}});
  return model;
}

Frozen with_same_rows(const Model& model, const std::string& pattern) {
  Journal journal;
  Frozen frozen = freeze(model, {.same_rows = {pattern}}, journal);
  check_accounts_for(journal, model, frozen.model);
  return frozen;
}

TEST_CASE("a repeated input is its first row, tiled to the batch that the graph ties it to") {
  for (const char* batch : {"[?]", "[2]"}) {
    const Frozen frozen = with_same_rows(user_and_items(batch, batch), "^user");
    CHECK(notes_of(frozen) == Has{"only the first row of user is read, and counts for each row of 'item'"});
    for (const Tensor& user : {floats({5}), floats({5, 6})}) {
      CHECK(result_of(frozen, {{"user", user}, {"item", floats({1, 2})}, {"a_weight", floats({1, 0, 0})}}) ==
            std::vector<double>{5, 1, 5, 2});
    }
  }
}

TEST_CASE("--same-rows says why it cannot hold") {
  const auto error = [](const Model& model, const std::string& pattern) {
    return freeze_error(model, {.for_saved_model = true, .same_rows = {pattern}});
  };
  CHECK(error(user_and_items(), "usr") == Has{"--same-rows 'usr' matches no input"});
  CHECK(error(user_and_items(), "(") == Has{"is no regular expression"});
  CHECK(error(user_and_items(), ".") == Has{"matches every input"});
  CHECK(error(user_and_items("[]", "[]"), "user") == Has{"it is a scalar"});
  CHECK(error(user_and_items("[1]"), "user") == Has{"no other input has a first dimension like"});
  Model model = user_and_items();
  sign(model, "tower", {{"user", "u"}}, {{"vector", "u"}});
  CHECK(error(model, "user") == Has{"the signature 'tower' takes it without the other inputs"});
}

}  // namespace
}  // namespace graft::testing
