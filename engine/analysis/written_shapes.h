#pragma once

#include "engine/analysis/model_shapes.h"

namespace graft {

/// What the shapes of all the elements that are written into a tensor list have in common, from this tensor
/// on and through While loops. Unknown if nothing is written, or if the list goes where it is not followed.
/// `shapes` is that of `graph`.
Shape written_shape(ModelShapes& model_shapes, const Graph& graph, ShapeInference& shapes, Port list);

}  // namespace graft
