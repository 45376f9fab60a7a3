#include "engine/verify/verify.h"

namespace graft {

Verdict verify(const Frozen& /*frozen*/, const Model& /*result*/, const Journal& /*journal*/,
               const Replay& /*replay*/, const VerifyOptions& options) {
  if (options.mode == VerifyOptions::Mode::off) return {};
  return {.status = Verdict::Status::unverified, .reasons = {"this build has no verifier"}};
}

}  // namespace graft
