#include <algorithm>
#include <cmath>

#include "engine/interpreter/kernels/numeric/elementwise.h"
#include "engine/interpreter/kernels/numeric/matmul.h"
#include "engine/interpreter/kernels/numeric/table.h"

// The fused LSTM and GRU cells of TensorFlow 1. One matrix of weights serves a step's input and the state.

namespace graft::numeric {
namespace {

Tensor gate_of(const Tensor& x) {
  return map_elements<float>(x, [](float value) { return 1 / (1 + std::exp(-value)); });
}

Tensor squashed(const Tensor& x) {
  return map_elements<float>(x, [](float value) { return std::tanh(value); });
}

/// Splits `[x, state] * weights + bias` into `count` matrices of the state's shape.
Tensors gate_sums(const Tensor& x, const Tensor& state, const Tensor& weights, const Tensor& bias,
                  int64_t count) {
  const int64_t width = count * state.dim(1);
  expect_dims(weights, {x.dim(1) + state.dim(1), width}, "the weights");
  expect_dims(bias, {width}, "the bias");
  const auto product = [&](const Tensor& factor, int64_t first_row) {
    return batch_matmul(factor, false, weights.part(first_row * width, {factor.dim(1), width}), false);
  };
  const Tensor sums = add(add(product(x, 0), product(state, x.dim(1))), bias);
  const Tensor by_gate = strided_copy(sums, {count, state.dim(0), state.dim(1)}, {state.dim(1), width, 1});
  Tensors gates;
  for (int64_t gate = 0; gate < count; ++gate)
    gates.push_back(by_gate.part(gate * state.size(), state.dims()));
  return gates;
}

void expect_cell_operands(const Tensor& x, const Tensor& state) {
  expect_rank(x, 2, "a step's input");
  expect_rank(state, 2, "the state");
  expect_dims(state, {x.dim(0), state.dim(1)}, "the state");
  if (x.size() == 0 || state.size() == 0) unsupported("a cell without inputs or units is not supported");
}

/// The outputs of the LSTM ops, and two of them that the next step reads.
constexpr size_t lstm_outputs = 7;
constexpr size_t lstm_cell_port = 1;
constexpr size_t lstm_hidden_port = 6;

/// `weights` holds the matrix, the three peepholes and the bias.
Tensors lstm_step(const Node& node, const Tensor& x, const Tensor& cell, const Tensor& hidden,
                  std::span<const Tensor> weights) {
  expect_cell_operands(x, cell);
  expect_dims(hidden, cell.dims(), "h_prev");
  const auto gate = [&](const Tensor& sum, const Tensor& seen, const Tensor& peephole) {
    expect_dims(peephole, {cell.dim(1)}, "a peephole");
    return gate_of(node.attr("use_peephole").boolean() ? add(sum, multiply(seen, peephole)) : sum);
  };
  Tensors sums = gate_sums(x, hidden, weights[0], weights[4], 4);
  if (node.is("BlockLSTMV2")) {
    std::swap(sums[1], sums[2]);  // It stores the forget gate before the candidate.
  } else {
    sums[2] = add(sums[2], Tensor::scalar<float>(node.attr("forget_bias").real()));
  }
  const Tensor input = gate(sums[0], cell, weights[1]);
  const Tensor candidate = squashed(sums[1]);
  const Tensor forget = gate(sums[2], cell, weights[2]);
  Tensor next = add(multiply(input, candidate), multiply(forget, cell));
  if (const float limit = node.attr("cell_clip").real(); limit > 0) {
    next = map_elements<float>(next, [limit](float value) { return std::clamp(value, -limit, limit); });
  }
  const Tensor output = gate(sums[3], next, weights[3]);
  const Tensor shown = squashed(next);
  return {input, next, forget, output, candidate, shown, multiply(shown, output)};
}

Tensors lstm_cell(const KernelCall& call) {
  return lstm_step(call.node, call.input(0), call.input(1), call.input(2), call.inputs.subspan(3));
}

/// The steps from seq_len_max on are zero. TensorFlow sets only the two states there.
Tensors lstm_sequence(const KernelCall& call) {
  const Tensor& x = call.input(1);
  expect_rank(x, 3, "the input");
  const int64_t steps = integer_scalar(call.input(0), "seq_len_max");
  if (steps < 1 || steps > x.dim(0)) unsupported("seq_len_max is {}, and not from 1 to {}", steps, x.dim(0));
  Tensors outputs(lstm_outputs);
  for (Tensor& output : outputs)
    output = Tensor::zeros(DType::float32, joined({x.dim(0)}, call.input(2).dims()));
  Tensors last(lstm_outputs);
  last[lstm_cell_port] = call.input(2);
  last[lstm_hidden_port] = call.input(3);
  for (int64_t step = 0; step < steps; ++step) {
    last = lstm_step(call.node, x.part(step * x.dim(1) * x.dim(2), {x.dim(1), x.dim(2)}),
                     last[lstm_cell_port], last[lstm_hidden_port], call.inputs.subspan(4));
    for (size_t port = 0; port < lstm_outputs; ++port) {
      copy_elements(last[port], 0, outputs[port], step * last[port].size(), last[port].size());
    }
  }
  return outputs;
}

Tensors gru_cell(const KernelCall& call) {
  const Tensor& x = call.input(0);
  const Tensor& state = call.input(1);
  expect_cell_operands(x, state);
  const Tensors sums = gate_sums(x, state, call.input(2), call.input(4), 2);
  const Tensor reset = gate_of(sums[0]);
  const Tensor update = gate_of(sums[1]);
  const Tensor candidate = squashed(gate_sums(x, multiply(state, reset), call.input(3), call.input(5), 1)[0]);
  return {reset, update, candidate, add(multiply(update, subtract(state, candidate)), candidate)};
}

/// Every output has the shape of the input at `x_slot`, but with the units of the state that follows it.
template <size_t x_slot, int rank>
Facts cell_shapes(const ShapeCall& call) {
  Dims dims = dims_at_rank(call.shape(x_slot), rank);
  const Dims state = dims_at_rank(call.shape(x_slot + 1), 2);
  dims[rank - 2] = std::max(dims[rank - 2], state[0]);
  dims[rank - 1] = state[1];
  return Facts(call.node.op->outputs.size(), shaped(dims)[0]);
}

}  // namespace

std::vector<Kernel> recurrent_kernels() {
  return {
      {"LSTMBlockCell", lstm_cell, cell_shapes<0, 2>},
      {"BlockLSTM", lstm_sequence, cell_shapes<1, 3>},
      {"BlockLSTMV2", lstm_sequence, cell_shapes<1, 3>},
      {"GRUBlockCell", gru_cell, cell_shapes<0, 2>},
  };
}

}  // namespace graft::numeric
