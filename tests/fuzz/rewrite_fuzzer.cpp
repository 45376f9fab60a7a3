#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/pipeline.h"
#include "engine/rewrite/driver.h"
#include "tests/fuzz/harness.h"

namespace graft::fuzzing {

/// Whatever loads and is rewritten must give a model that loads again.
void exercise(std::string_view input) {
  static const RuleSet rules = load_rules({}, vocabulary());
  write_file(scratch_path("model"), input);
  RewriteOptions options;
  options.verification.mode = VerifyOptions::Mode::off;
  options.add_shapes = true;
  const Outcome outcome = rewrite(load_model(scratch_path("model")), rules, options);
  if (outcome.status != Outcome::Status::accepted) report("the default pack does not settle");
  save_model(outcome.model, scratch_path("result"), Format::binary_graph);
  try {
    load_model(scratch_path("result"));
  } catch (const Error& error) {
    report(error.what());
  }
}

}  // namespace graft::fuzzing
