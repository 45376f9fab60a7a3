#pragma once

#include <cstdlib>

#include "engine/base/atomic_file.h"
#include "engine/base/text.h"
#include "engine/packs/pack.h"
#include "engine/rewrite/driver.h"
#include "tests/support/testing.h"

namespace graft::testing {

/// Sets a variable of the environment for one test.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    ::setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { before_ ? ::setenv(name_, before_->c_str(), 1) : ::unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

inline std::string base_pack(const std::string& version = "1.2.0") {
  return "pack: base\nversion: " + version + R"(
params: {limit: 1, prefix: a}
rules:
  - {id: one, match: y = Relu(x), where: x.rank > limit, replace: y = x}
  - {id: two, match: y = Elu(x), where: y.name == prefix, replace: y = x}
)";
}

struct Packs : Scratch {
  Packs() { write("base.yaml", base_pack()); }

  RuleSet load(const std::string& top, RuleOptions options = {}) const {
    options.packs = {write("top.yaml", top)};
    return load_rules(options, vocabulary());
  }

  std::string ids(const std::string& top, const RuleOptions& options = {}) const {
    std::vector<std::string> names;
    for (const Rule& rule : load(top, options).rules) names.push_back(rule.rewriter->id);
    return join(names, " ");
  }

  int64_t limit(const std::string& top, const RuleOptions& options = {}) const {
    return std::get<int64_t>(load(top, options).rules[0].conditions[0].operands[1].literal);
  }

  std::string error(const std::string& top, const RuleOptions& options = {}) const {
    return error_of([&] { load(top, options); });
  }

  void lock() const {
    const LockFile file = lock_packs({.packs = {*this / "top.yaml"}}, vocabulary());
    write_file(file.path, file.text());
  }
};

struct PacksInGit : Packs {
  PacksInGit() {
    write("repo/pack.yaml", base_pack());
    git({"init", "-b", "main"});
    commit();
    git({"tag", "v1"});
  }

  std::string git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "-C", *this / "repo", "-c", "user.name=test", "-c",
                                         "user.email=test@example.invalid"});
    const Finished run = run_program(arguments);
    REQUIRE(run.exit_code == 0);
    return std::string(trimmed(run.out));
  }

  void commit() const {
    git({"add", "."});
    git({"commit", "-m", "Change"});
  }

  std::string importing(const std::string& revision, const std::string& more = "") const {
    return fmt::format("imports:\n- {{git: 'file://{}', rev: '{}', {}}}", *this / "repo", revision, more);
  }

  ScopedVariable cache{"XDG_CACHE_HOME", *this / "cache"};
  ScopedVariable settings{"GIT_CONFIG_GLOBAL", "/dev/null"};
};

}  // namespace graft::testing
