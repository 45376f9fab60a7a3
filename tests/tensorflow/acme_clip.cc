// The custom op AcmeClip, which limits its input to the range from 0 to 6. TensorFlow's C API compiles
// quickly.
#include <algorithm>

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

namespace {

void compute(void* /*kernel*/, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor* x = nullptr;
  TF_GetInput(context, 0, &x, status);
  int64_t dims[8];
  for (int axis = 0; axis < TF_NumDims(x); ++axis) dims[axis] = TF_Dim(x, axis);
  TF_Tensor* y = TF_AllocateOutput(context, 0, TF_FLOAT, dims, TF_NumDims(x), TF_TensorByteSize(x), status);
  const auto* values = static_cast<const float*>(TF_TensorData(x));
  std::transform(values, values + TF_TensorElementCount(x), static_cast<float*>(TF_TensorData(y)),
                 [](float value) { return std::clamp(value, 0.0F, 6.0F); });
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  TF_DeleteStatus(status);
}

const bool is_registered = [] {
  TF_Status* status = TF_NewStatus();
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder("AcmeClip");
  TF_OpDefinitionBuilderAddAttr(op, "T: {float}");
  TF_OpDefinitionBuilderAddInput(op, "x: T");
  TF_OpDefinitionBuilderAddOutput(op, "output: T");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  TF_RegisterOpDefinition(op, status);
  TF_RegisterKernelBuilder("AcmeClip", TF_NewKernelBuilder("AcmeClip", "CPU", nullptr, compute, nullptr),
                           status);
  TF_DeleteStatus(status);
  return true;
}();

}  // namespace
