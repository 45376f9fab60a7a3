#include <algorithm>

#include "engine/base/text.h"
#include "engine/base/vectors.h"
#include "engine/graph/validate.h"
#include "engine/io/wire/wire.h"
#include "tests/freeze/checked_freeze.h"

namespace graft::testing {
namespace {

Model with_towers() {
  Model model = model_of("u = Neg(p); v = Abs(q); s = u * v; copy = Identity(u); t = Square(r)");
  sign(model, "serving_default", {{"user", "p:0"}, {"item", "q:0"}}, {{"score", "s:0"}, {"taste", "copy:0"}});
  sign(model, "other", {{"user", "r:0"}}, {{"square", "t:0"}});
  return model;
}

/// The options do not hold of the result, so it is not frozen again as `checked_freeze` would.
Frozen with_edited_signatures(const Model& model, FreezeOptions options, bool for_saved_model = true) {
  options.for_saved_model = for_saved_model;
  Journal journal;
  Frozen frozen = freeze(model, options, journal);
  finish(frozen.model, options, journal);
  validate(frozen.model);
  check_accounts_for(journal, model, frozen.model);
  const auto rule_of = [](const Firing& firing) { return firing.rewriter->id; };
  CHECK(std::ranges::count(journal.firings(), "graft/signature", rule_of) == 1);
  return frozen;
}

/// "a b -> c".
std::string keys_in(const Frozen& frozen, const std::string& name = "serving_default") {
  const Signature& signature = frozen.model.signatures.at(name);
  return join(keys_of(signature.inputs), " ") + " -> " + join(keys_of(signature.outputs), " ");
}

std::string signature_error(FreezeOptions options) {
  options.for_saved_model = true;
  return freeze_error(with_towers(), options);
}

TEST_CASE("outputs are chosen with their keys, and two may swap") {
  const Frozen frozen = with_edited_signatures(with_towers(), {.outputs = {"item_vector=v"}});
  CHECK(keys_in(frozen) == "item -> item_vector");
  CHECK(frozen.model.signatures.at("serving_default").outputs.at("item_vector").dtype == DType::float32);
  const Frozen swapped = with_edited_signatures(with_towers(), {.outputs = {"taste=score", "score=taste"}});
  CHECK(swapped.entry_points[0].outputs[0].label == "taste");
  CHECK(result_of(swapped, {{"user", floats({2})}, {"item", floats({3})}}) == std::vector<double>{-6});
}

TEST_CASE("a key that has an equals sign is still a key") {
  Model model = model_of("y = Neg(x)");
  sign(model, "serving_default", {{"x", "x:0"}}, {{"k=1", "y:0"}});
  CHECK(keys_in(checked_freeze(model, {.outputs = {"k=1"}})) == "x -> k=1");
}

TEST_CASE("keys name the nodes of a bare graph") {
  const Frozen frozen =
      with_edited_signatures(model_of("h = Abs(x); y = Neg(h)"),
                             {.added_outputs = {{"hidden", "h"}}, .key_renames = {{"x", "image"}}}, false);
  CHECK(frozen.model.boundary.inputs == Names{"image"});
  CHECK(frozen.model.boundary.outputs == Names{"y", "hidden"});
}

TEST_CASE("an added output leaves the other signatures, and a key is renamed in all") {
  const Frozen frozen = with_edited_signatures(
      with_towers(), {.added_outputs = {{"look", "v"}}, .key_renames = {{"user", "who"}}});
  CHECK(keys_in(frozen) == "item who -> look score taste");
  CHECK(keys_in(frozen, "other") == "who -> square");
}

TEST_CASE("the default of an input follows its key") {
  const auto default_for = [](const std::string& key) {
    WireWriter entry;
    entry.add(1, key);
    entry.add(2, "\x08\x01");
    WireWriter signature;
    signature.add(4, entry);
    return signature.flattened();
  };
  Model model = with_towers();
  model.signatures.at("other").carried_fields = default_for("user");
  const Frozen frozen = with_edited_signatures(model, {.key_renames = {{"user", "who"}}});
  CHECK(frozen.model.signatures.at("other").carried_fields == default_for("who"));
}

TEST_CASE("a signature may be fed what another computes") {
  const Frozen frozen = with_edited_signatures(
      with_towers(), {.signatures = {{"head", {{{"a", "taste"}, {"b", "v"}}, {{"y", "score"}}, "my/method"}},
                                     {"other", {}},
                                     {"user", {.outputs = {{"vector", "taste"}}}}}});
  CHECK(keys_of(frozen.model.signatures) == Names{"head", "other", "user"});
  CHECK(keys_in(frozen, "head") == "a b -> y");
  CHECK(keys_in(frozen, "user") == "user -> vector");
  CHECK(frozen.model.signatures.at("head").method == "my/method");
  CHECK(count_op(frozen.model.graph, "Abs") == 0);
  CHECK(result_of(frozen, {{"a", floats({2})}, {"b", floats({-3})}}) == std::vector<double>{-6});
}

TEST_CASE("feeding one output of a node does not spare what its others need") {
  const Model model = model_of("h = Neg(x); s = Split(0, h, num_split=2); y = s + s:1; z = Abs(h)");
  const Frozen frozen =
      with_edited_signatures(model, {.signatures = {{"a", {{{"x", "x"}, {"half", "s"}}, {{"y", "y"}}}},
                                                    {"b", {{{"h", "h"}}, {{"z", "z"}}}}}});
  CHECK(result_of(frozen, {{"x", floats({1, 2})}, {"half", floats({10})}}) == std::vector<double>{8});
}

TEST_CASE("a wrong edit of a signature is refused, with what may have been meant") {
  CHECK(signature_error({.outputs = {"k=scor"}}) == Has{"did you mean 'score'"});
  CHECK(signature_error({.outputs = {"k=u", "k=v"}}) == Has{"two outputs would have the key 'k'"});
  CHECK(signature_error({.outputs = {"u=v", "u"}}) == Has{"two outputs would have the key 'u'"});
  CHECK(signature_error({.outputs = {"k="}}) == Has{"KEY=TENSOR"});
  CHECK(signature_error({.added_outputs = {{"score", "u"}}}) ==
        Has{"two outputs would have the key 'score'"});
  CHECK(signature_error({.added_outputs = {{"k", "t"}}}) == Has{"needs r, which its inputs lack"});
  CHECK(signature_error({.key_renames = {{"scor", "y"}}}) == Has{"did you mean 'score'"});
  CHECK(signature_error({.key_renames = {{"score", "taste"}}}) == Has{"would both have the key 'taste'"});
  CHECK(signature_error({.key_renames = {{"score", "a"}, {"score", "b"}}}) == Has{"renamed twice"});
  CHECK(signature_error({.signatures = {{"othr", {}}}}) == Has{"did you mean 'other'"});
  CHECK(signature_error({.signatures = {{"a", {.outputs = {{"y", "tast"}}}}}}) ==
        Has{"did you mean 'taste'"});
  CHECK(signature_error({.signatures = {{"a", {{{"x", "u"}}, {{"y", "s"}}}}}}) ==
        Has{"needs q, which its inputs lack"});
  CHECK(signature_error({.signatures = {{"a", {{{"x", "p"}, {"z", "user"}}, {{"y", "u"}}}}}}) ==
        Has{"twice"});
  CHECK(freeze_error(with_towers(), {.signatures = {{"other", {}}, {"serving_default", {}}}}) ==
        Has{"a GraphDef cannot hold several signatures"});
  CHECK(freeze_error(model_of("y = Neg(x); n = NoOp(^y)"), {.outputs = {"k=n"}}) == Has{"gives no tensor"});
}

TEST_CASE("a PlaceholderWithDefault is an input unless the inputs are named without it") {
  const Model model = model_of("d = PlaceholderWithDefault(Neg(x), shape=[?]); y = Abs(d)");
  const auto inputs = [&](const FreezeOptions& options) {
    return checked_freeze(model, options).model.boundary.inputs;
  };
  CHECK(inputs({}) == Names{"x", "d"});
  CHECK(inputs({.inputs = {{"x"}}}) == Names{"x"});
  CHECK(notes_of(checked_freeze(model, {.inputs = {{"x"}}})) == Has{"--inputs leaves out d"});
}

}  // namespace
}  // namespace graft::testing
