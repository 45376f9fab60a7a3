#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/interpreter/kernels/stateful/parts.h"
#include "engine/interpreter/kernels/stateful/philox.h"
#include "engine/tensor/convert.h"

// Words become numbers as they do in TensorFlow's CPU kernels, so equal seeds give equal draws.

namespace graft::stateful {
namespace {

/// TensorFlow sets this many blocks aside for each value that a stateful op draws.
constexpr uint64_t blocks_per_value = 256;
constexpr int32_t philox_algorithm = 1;
constexpr int32_t automatic_algorithm = 3;

Philox reserved_blocks(const KernelCall& call, uint64_t blocks) {
  RandomStream& stream = state_of(call).random_stream(call.node);
  const Philox generator(stream.key, stream.position, stream.sequence);
  stream.position += blocks;
  return generator;
}

/// The key, and the high half of the counter.
std::pair<uint64_t, uint64_t> scrambled_seed(const Tensor& seed) {
  if (seed.dims() != Dims{2}) fail("the seed must have two elements, not be {}", describe_type(seed));
  const std::vector<int64_t> halves = to_integers(seed);
  Philox scrambler(0x02461E293EC8F720, halves[0], halves[1]);
  const uint64_t key = scrambler.next_wide();
  return {key, scrambler.next_wide()};
}

Philox generator_for(const KernelCall& call, int64_t values) {
  const std::string& op = call.node.op->name;
  if (!op.starts_with("Stateless")) return reserved_blocks(call, values * blocks_per_value);
  if (!op.ends_with("V2")) {
    const auto [key, counter] = scrambled_seed(call.input(1));
    return {key, 0, counter};
  }
  const int64_t algorithm = to_integer(call.input(3));
  if (algorithm != philox_algorithm && algorithm != automatic_algorithm)
    unsupported("only the Philox generator is supported");
  const std::span<const uint64_t> counter = call.input(2).values<uint64_t>();
  if (counter.size() < 2) fail("the counter must have two elements");
  return {call.input(1).item<uint64_t>(), counter[0], counter[1]};
}

/// In [0, 1), with as many random bits as the type's fraction has.
double unit_draw(Philox& generator, DType dtype) {
  const int bits = dtype == DType::float64    ? 52
                   : dtype == DType::float16  ? 10
                   : dtype == DType::bfloat16 ? 7
                                              : 23;
  uint64_t word = generator.next();
  if (dtype == DType::float64) word = word << 32 | generator.next();
  return std::ldexp(static_cast<double>(word % (uint64_t{1} << bits)), -bits);
}

/// By the Box-Muller transform.
std::array<double, 2> normal_pair(Philox& generator, DType dtype) {
  const DType precision = dtype == DType::float64 ? dtype : DType::float32;
  const double radius = std::sqrt(-2 * std::log(std::max(unit_draw(generator, precision), 1e-7)));
  const double angle = 2 * std::numbers::pi * unit_draw(generator, precision);
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

void fill_uniform(Philox generator, DType dtype, std::span<double> values) {
  for (double& value : values) value = unit_draw(generator, dtype);
}

void fill_normal(Philox generator, DType dtype, std::span<double> values) {
  std::array<double, 2> pair{};
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % 2 == 0) pair = normal_pair(generator, dtype);
    values[i] = pair[i % 2];
  }
}

void fill_truncated_normal(Philox generator, DType dtype, std::span<double> values) {
  const size_t group = dtype == DType::float64 ? 2 : 4;
  for (size_t filled = 0; filled < values.size();) {
    Philox own = generator.after(filled * blocks_per_value / 4);
    const size_t end = std::min(filled + group, values.size());
    while (filled < end) {
      for (const double value : normal_pair(own, dtype)) {
        if (std::abs(value) < 2 && filled < end) values[filled++] = value;
      }
    }
  }
}

Dims dims_to_draw(const KernelCall& call) {
  if (call.input(0).rank() != 1) fail("the shape must be a vector, not {}", describe_type(call.input(0)));
  return to_integers(call.input(0));
}

Compute draw_reals(void (*fill)(Philox, DType, std::span<double>)) {
  return [fill](const KernelCall& call) {
    const DType dtype = output_dtype(call.node, 0);
    Tensor values = Tensor::uninitialized(DType::float64, dims_to_draw(call));
    fill(generator_for(call, values.size()), dtype, values.mutable_values<double>());
    return Tensors{cast(values, dtype)};
  };
}

Tensors draw_integers(const KernelCall& call) {
  const DType dtype = output_dtype(call.node, 0);
  Tensor values = Tensor::uninitialized(DType::uint64, dims_to_draw(call));
  const bool is_bounded = call.node.op->name.find("FullInt") == std::string::npos;
  const int64_t low = is_bounded ? to_integer(call.input(call.inputs.size() - 2)) : 0;
  const int64_t high = is_bounded ? to_integer(call.input(call.inputs.size() - 1)) : 0;
  if (is_bounded && low >= high && values.size() > 0) fail("there is no integer in [{}, {})", low, high);
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  Philox generator = generator_for(call, values.size());
  for (uint64_t& value : values.mutable_values<uint64_t>()) {
    value = element_size(dtype) == sizeof(uint64_t) ? generator.next_wide() : generator.next();
    if (is_bounded) value = static_cast<uint64_t>(low) + value % range;
  }
  return {cast(values, dtype)};
}

Tensors shuffle_rows(const KernelCall& call) {
  const Tensor& rows = call.input(0);
  if (rows.size() <= 1 || rows.dim(0) <= 1) return {rows};
  const int64_t count = rows.dim(0);
  const int64_t width = rows.size() / count;
  Philox generator = reserved_blocks(call, (count + 2) / 4);
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i + 1 < count; ++i) std::swap(order[i], order[i + generator.next() % (count - i)]);
  Tensor shuffled = Tensor::uninitialized(rows.dtype(), rows.dims());
  for (int64_t i = 0; i < count; ++i) copy_elements(rows, order[i] * width, shuffled, i * width, width);
  return {shuffled};
}

/// The running sum of the odds, in which a logit that is not finite has none.
std::vector<double> cumulative_odds(const Tensor& row) {
  std::vector<double> odds = to_doubles(row);
  double largest = std::numeric_limits<double>::lowest();
  for (const double logit : odds) largest = std::isfinite(logit) ? std::max(largest, logit) : largest;
  double total = 0;
  for (double& entry : odds) entry = total += std::isfinite(entry) ? std::exp(entry - largest) : 0;
  return odds;
}

Tensors draw_classes(const KernelCall& call) {
  const Tensor& logits = call.input(0);
  if (logits.rank() != 2 || logits.dim(1) == 0)
    fail("the logits must be a matrix with columns, not {}", describe_type(logits));
  const int64_t samples = to_integer(call.input(1));
  Tensor classes = Tensor::uninitialized(DType::int64, {logits.dim(0), samples});
  const uint64_t reserved = (samples + 3) / 4 * 4 * (logits.dtype() == DType::float64 ? 2 : 1);
  Philox generator = reserved_blocks(call, logits.dim(0) * reserved * blocks_per_value);
  for (int64_t row = 0; row < logits.dim(0); ++row) {
    const std::vector<double> odds = cumulative_odds(logits.part(row * logits.dim(1), {logits.dim(1)}));
    for (int64_t& chosen : classes.mutable_values<int64_t>().subspan(row * samples, samples)) {
      chosen =
          std::ranges::upper_bound(odds, unit_draw(generator, DType::float64) * odds.back()) - odds.begin();
    }
  }
  return {cast(classes, output_dtype(call.node, 0))};
}

Tensors generator_algorithm(const KernelCall& /*call*/) { return {Tensor::scalar(philox_algorithm)}; }

Tensors key_and_counter(const KernelCall& call) {
  const auto [key, counter] = scrambled_seed(call.input(0));
  Tensors outputs = {Tensor::of<uint64_t>({1}, {key}), Tensor::of<uint64_t>({2}, {0, counter}),
                     Tensor::scalar(philox_algorithm)};
  outputs.resize(call.node.op->outputs.size());
  return outputs;
}

std::vector<TensorFacts> key_and_counter_shapes(const ShapeCall& /*call*/) {
  return {{.shape = {1}}, {.shape = {2}}, {.shape = Shape::scalar()}};
}

std::vector<TensorFacts> drawn_shape(const ShapeCall& call) { return shaped(shape_held_by(call.input(0))); }

std::vector<TensorFacts> drawn_classes_shape(const ShapeCall& call) {
  const Tensor& samples = call.input(1).value;
  return shaped(
      {call.shape(0).dim(0), samples.valid() ? std::max(unknown_dim, to_integer(samples)) : unknown_dim});
}

}  // namespace

std::vector<Kernel> random_kernels() {
  std::vector<Kernel> kernels = {
      {"Multinomial", draw_classes, drawn_classes_shape},
      {"RandomShuffle", shuffle_rows, like_first_input, untouched},
      {"RandomStandardNormal", draw_reals(fill_normal), drawn_shape},
      {"RandomUniform", draw_reals(fill_uniform), drawn_shape},
      {"RandomUniformInt", draw_integers, drawn_shape},
      {"StatelessRandomGetAlg", generator_algorithm, scalar_output},
      {"StatelessRandomGetKeyCounter", key_and_counter, key_and_counter_shapes},
      {"StatelessRandomGetKeyCounterAlg", key_and_counter, key_and_counter_shapes},
      {"TruncatedNormal", draw_reals(fill_truncated_normal), drawn_shape},
  };
  for (const std::string version : {"", "V2"}) {
    kernels.push_back({"StatelessRandomNormal" + version, draw_reals(fill_normal), drawn_shape});
    kernels.push_back({"StatelessRandomUniform" + version, draw_reals(fill_uniform), drawn_shape});
    kernels.push_back({"StatelessRandomUniformFullInt" + version, draw_integers, drawn_shape});
    kernels.push_back({"StatelessRandomUniformInt" + version, draw_integers, drawn_shape});
    kernels.push_back({"StatelessTruncatedNormal" + version, draw_reals(fill_truncated_normal), drawn_shape});
  }
  return kernels;
}

}  // namespace graft::stateful
