#pragma once

#include <cmath>

#include "engine/base/error.h"
#include "engine/io/numpy.h"
#include "engine/verify/verify.h"
#include "src/command.h"
#include "src/terminal.h"

namespace graft::cli {

/// The flags of every command that compares two models.
struct VerifyFlags {
  std::string mode = "auto";
  std::filesystem::path feeds;
  int64_t seed = 0;
  int64_t trials = 0;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> budget;
  std::filesystem::path save_feeds{};

  /// --verify, for a command that may also do without.
  void add_mode_to(Command& command) {
    command.parameters.push_back({.names = "--verify",
                                  .target = &mode,
                                  .help = "Check the result; 'require' accepts nothing but a full check",
                                  .value_name = "MODE",
                                  .choices = {"auto", "require", "off"}});
  }

  void add_to(Command& command) {
    command.parameters.insert(
        command.parameters.end(),
        {{"--feeds", &feeds, "Inputs for the first trial; the rest are generated", "FILE.npz"},
         {"--seed", &seed, "Seeds the generated inputs (default: 0)", "N"},
         {"--trials", &trials, "How many sets of inputs to try (default: by the model's cost)", "N"},
         {"--rtol", &rtol, "Relative tolerance (default: by the type and the rules' numerics)", "X"},
         {"--atol", &atol, "Absolute tolerance", "X"},
         {"--budget", &budget, "The most work to spend on the check, in about seconds (default: 120)", "N"},
         {"--save-feeds", &save_feeds, "Write the inputs that the check used, as .npz files with an index",
          "DIR"}});
  }

  VerifyOptions options() const {
    constexpr int64_t most_trials = 1'000'000;
    if (trials < 0 || trials > most_trials) fail("--trials must be between 1 and {}", most_trials);
    for (const double tolerance : {rtol.value_or(0), atol.value_or(0)}) {
      if (!std::isfinite(tolerance) || tolerance < 0)
        fail("--rtol and --atol must be finite and not negative");
    }
    if (budget && !(*budget > 0)) fail("--budget must be above 0");
    VerifyOptions options{.seed = static_cast<uint64_t>(seed),
                          .trials = static_cast<int>(trials),
                          .rtol = rtol,
                          .atol = atol,
                          .budget = budget.value_or(VerifyOptions::default_budget)};
    if (mode == "require") options.mode = VerifyOptions::Mode::require;
    if (mode == "off") {
      options.mode = VerifyOptions::Mode::off;
      warn_of_idle_flags({{"--feeds", !feeds.empty()},
                          {"--seed", seed != 0},
                          {"--trials", trials != 0},
                          {"--rtol", rtol.has_value()},
                          {"--atol", atol.has_value()},
                          {"--budget", budget.has_value()}},
                         "with --verify off", "to check the result, use --verify auto");
    }
    if (!feeds.empty()) options.feeds = read_npz(feeds);
    return options;
  }
};

}  // namespace graft::cli
