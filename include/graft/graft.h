#pragma once

// The whole of graft's library. docs/library.md is its guide.

#include "engine/analysis/shapes.h"
#include "engine/audit/audit_diff.h"
#include "engine/audit/diff.h"
#include "engine/audit/history.h"
#include "engine/base/error.h"
#include "engine/base/version.h"
#include "engine/commands.h"
#include "engine/definitions/use_definitions.h"
#include "engine/graph/traversal.h"
#include "engine/graph_builder.h"
#include "engine/interpreter/session.h"
#include "engine/io/numpy.h"
#include "engine/notation/graph_notation.h"
#include "engine/pipeline.h"
#include "engine/rewrite/expressions/vocabulary.h"
#include "engine/tensor/convert.h"
#include "engine/verify/compare_models.h"
#include "release_0_1.h"
