#pragma once

// The whole of graft's library. docs/library.md is its guide.

#include "engine/analysis/shapes.h"
#include "engine/audit/diff.h"
#include "engine/base/error.h"
#include "engine/base/version.h"
#include "engine/builder.h"
#include "engine/graph/traversal.h"
#include "engine/interpreter/session.h"
#include "engine/io/numpy.h"
#include "engine/language/graph_notation.h"
#include "engine/pipeline.h"
#include "engine/rewrite/functions.h"
#include "engine/tensor/convert.h"
