#pragma once

#include <string>
#include <vector>

#include "engine/base/snippet.h"

namespace graft {

/// Gathers diagnostics, so that all are reported at once.
class Problems {
 public:
  void error(const SourceSpan& span, std::string message, std::string hint = {});
  void warning(const SourceSpan& span, std::string message, std::string hint = {});

  /// Runs `body` and notes its failure, at `span` unless it has a place of its own. False if it failed.
  template <typename Body>
  bool attempt(const SourceSpan& span, const Body& body) {
    if (is_full_) return false;
    try {
      body();
      return true;
    } catch (const Error& failure) {
      for (Diagnostic& diagnostic : placed_at(span, failure)) add(std::move(diagnostic));
      return false;
    }
  }

  /// Repeats count too, so that a change of it says whether something went wrong meanwhile.
  size_t error_count() const { return error_count_; }
  /// In the order of their files and lines.
  std::vector<Diagnostic> sorted() const;
  /// Fails with all diagnostics if any is an error; otherwise gives the warnings.
  std::vector<Diagnostic> warnings_or_fail() const;

 private:
  void add(Diagnostic diagnostic);

  std::vector<Diagnostic> diagnostics_;
  size_t error_count_ = 0;
  bool is_full_ = false;
};

}  // namespace graft
