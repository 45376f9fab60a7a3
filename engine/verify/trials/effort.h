#pragma once

#include <functional>
#include <string>

#include "engine/interpreter/work.h"
#include "engine/verify/trials/options.h"

namespace graft {

constexpr std::string_view budget_ran_out = "the budget of work ran out; raise it with --budget";

/// The work that one verdict has cost and may cost, and who wants to hear of it.
class Effort {
 public:
  /// The options must outlive this.
  explicit Effort(const VerifyOptions& options) : options_(options) {}

  void spend(int64_t work) { spent_ += work; }
  int64_t spent() const { return spent_; }
  bool allows(int64_t work) const {
    return static_cast<double>(spent_ + work) <= options_.budget * work_per_second;
  }
  bool is_spent() const { return !allows(0); }
  void report(const std::string& activity) const {
    if (options_.on_progress) options_.on_progress("verify: " + activity);
  }

 private:
  const VerifyOptions& options_;
  int64_t spent_ = 0;
};

}  // namespace graft
