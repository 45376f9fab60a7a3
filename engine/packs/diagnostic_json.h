#pragma once

#include "engine/base/error.h"
#include "engine/base/json.h"
#include "engine/rules/check.h"

namespace graft {

inline Json diagnostic_json(const Diagnostic& diagnostic) {
  const SourceSpan& span = diagnostic.span;
  return {{"severity", to_string(diagnostic.severity)},
          {"message", diagnostic.message},
          {"hint", text_or_null(diagnostic.hint)},
          {"file", span ? Json(span.file->path) : Json()},
          {"line", span ? Json(span.line()) : Json()},
          {"column", span ? Json(span.column()) : Json()},
          {"source_line", span ? Json(span.line_text()) : Json()}};
}

}  // namespace graft
