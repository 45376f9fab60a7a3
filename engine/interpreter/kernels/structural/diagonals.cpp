#include <algorithm>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/blocks.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

namespace graft::structural {
namespace {

/// The diagonals from `lower` to `upper`, where 0 is the main one and positive ones lie above it.
struct Band {
  int64_t lower = 0;
  int64_t upper = 0;

  int64_t count() const { return upper - lower + 1; }
  int64_t longest(int64_t rows, int64_t columns) const {
    if (rows < 0 || columns < 0) return unknown_dim;
    return std::min(rows + std::min<int64_t>(upper, 0), columns - std::max<int64_t>(lower, 0));
  }
};

Band band_of(const Dims& k) {
  if (k.empty() || k.size() > 2) fail("k must have one or two elements, not {}", k.size());
  if (k.front() > k.back()) fail("the lower diagonal {} lies above the upper {}", k.front(), k.back());
  return {k.front(), k.back()};
}

// The first versions of these ops have no input k, and mean the main diagonal.
std::optional<Band> known_band(const ShapeCall& call, size_t slot) {
  if (slot >= call.inputs.size()) return Band{};
  if (call.shape(slot).rank() > 1) expect_rank(call.shape(slot), 1, "k");
  const std::optional<Dims> k = all_known(known_elements(call.input(slot)));
  return k ? std::optional(band_of(*k)) : std::nullopt;
}

Band given_band(const KernelCall& call, size_t slot) {
  return slot < call.inputs.size() ? band_of(to_integers(call.input(slot))) : Band{};
}

Tensor given_padding(const KernelCall& call) {
  return call.inputs.size() > 1 ? call.inputs.back().reshaped({}) : Tensor::zeros(call.input(0).dtype(), {});
}

/// The shape in which the band of these matrices is packed.
Dims packed_dims(const Shape& matrices, const Band& band) {
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  for (const int64_t diagonal : {band.lower, band.upper}) {
    if (diagonal != 0 && ((rows >= 0 && diagonal <= -rows) || (columns >= 0 && diagonal >= columns))) {
      fail("matrices of shape {} have no diagonal {}", to_string(matrices), diagonal);
    }
  }
  Dims dims = dims_between(matrices.dims(), 0, matrices.rank() - 2);
  if (band.count() > 1) dims.push_back(band.count());
  return joined(dims, {band.longest(rows, columns)});
}

/// One diagonal of all the matrices, and where it is packed.
struct DiagonalPlace {
  Dims block;
  Layout in_matrices;
  Layout in_packed;
};

std::vector<DiagonalPlace> diagonal_places(const Node& node, const Band& band, const Dims& matrices) {
  std::vector<DiagonalPlace> places;
  if (element_count(matrices) == 0) return places;
  const int64_t rows = matrices[matrices.size() - 2];
  const int64_t columns = matrices.back();
  const int64_t longest = band.longest(rows, columns);
  const std::string align = node.op->find_attr("align") != nullptr ? node.attr("align").text() : "LEFT_LEFT";
  for (int64_t d = std::max(band.lower, 1 - rows); d <= std::min(band.upper, columns - 1); ++d) {
    const int64_t length = Band{d, d}.longest(rows, columns);
    const bool is_left = (d >= 0 && align.starts_with("LEFT")) || (d <= 0 && align.ends_with("LEFT"));
    places.push_back(
        {{element_count(matrices) / (rows * columns), length},
         {{rows * columns, columns + 1}, d >= 0 ? d : -d * columns},
         {{band.count() * longest, 1}, (band.upper - d) * longest + (is_left ? 0 : longest - length)}});
  }
  return places;
}

Tensor with_band(const Node& node, const Band& band, const Tensor& packed, Tensor matrices) {
  for (const DiagonalPlace& place : diagonal_places(node, band, matrices.dims())) {
    copy_block(place.block, packed, place.in_packed, matrices, place.in_matrices);
  }
  return matrices;
}

Shape diag_part_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(0), 2, "input");

  const std::optional<Band> band = known_band(call, 1);
  return band && call.shape(0).has_rank() ? Shape(packed_dims(call.shape(0), *band)) : Shape();
}

Tensor matrix_diag_part(const KernelCall& call, const Dims& result) {
  Tensor packed = filled(result, given_padding(call));
  for (const DiagonalPlace& place : diagonal_places(call.node, given_band(call, 1), call.input(0).dims())) {
    copy_block(place.block, call.input(0), place.in_matrices, packed, place.in_packed);
  }
  return packed;
}

Shape set_diag_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(0), 2, "input");
  const std::optional<Band> band = known_band(call, 2);
  if (band && call.shape(0).has_rank()) {
    same_shape(call.shape(1), packed_dims(call.shape(0), *band), "the shapes of the diagonals and the band");
  }
  return call.shape(0);
}

Tensor matrix_set_diag(const KernelCall& call, const Dims& /*result*/) {
  return with_band(call.node, given_band(call, 2), call.input(1), copy_of(call.input(0)));
}

/// A size of -1 stands for the least that holds the band; when both are, the matrix is square.
Dims matrix_around(const Band& band, int64_t longest, int64_t rows, int64_t columns) {
  const int64_t least_rows = add_dims(longest, std::max<int64_t>(-band.upper, 0));
  const int64_t least_columns = add_dims(longest, std::max<int64_t>(band.lower, 0));
  if (rows == -1 && columns == -1) rows = columns = std::max(least_rows, least_columns);
  if (rows == -1) rows = least_rows;
  if (columns == -1) columns = least_columns;
  if (rows < least_rows || columns < least_columns || (rows != least_rows && columns != least_columns)) {
    fail("diagonals of length {} do not belong to a {} by {} matrix", longest, rows, columns);
  }
  return {rows, columns};
}

Shape matrix_diag_rule(const ShapeCall& call) {
  const bool has_sizes = call.inputs.size() > 1;
  const MaybeInteger rows = has_sizes ? known_scalar(call.input(2), "num_rows") : -1;
  const MaybeInteger columns = has_sizes ? known_scalar(call.input(3), "num_cols") : -1;
  if (has_sizes) expect_rank(call.shape(4), 0, "padding_value");

  const std::optional<Band> band = known_band(call, 1);
  const Shape& packed = call.shape(0);
  if (!band || !packed.has_rank()) return {};
  const int own_axes = band->count() > 1 ? 2 : 1;
  expect_min_rank(packed, own_axes, "diagonal");
  if (own_axes == 2) same_dim(packed.dim(-2), band->count(), "the numbers of diagonals");
  const bool is_settled = rows && columns && packed.dim(-1) >= 0;
  return joined(dims_between(packed.dims(), 0, packed.rank() - own_axes),
                is_settled ? matrix_around(*band, packed.dim(-1), *rows, *columns) : Dims(2, unknown_dim));
}

Tensor matrix_diag(const KernelCall& call, const Dims& result) {
  return with_band(call.node, given_band(call, 1), call.input(0), filled(result, given_padding(call)));
}

Shape band_part_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(0), 2, "input");
  for (const int slot : {1, 2}) {
    const MaybeInteger kept = known_scalar(call.input(slot), "the number of diagonals");
    const int64_t extent = call.shape(0).dim(slot - 3);
    if (kept && extent >= 0 && *kept > extent) fail("cannot keep {} diagonals of {}", *kept, extent);
  }
  return call.shape(0);
}

Tensor matrix_band_part(const KernelCall& call, const Dims& result) {
  const Tensor& input = call.input(0);
  const int64_t below = to_integer(call.input(1));
  const int64_t above = to_integer(call.input(2));
  const int64_t columns = input.dim(-1);
  Tensor output = Tensor::zeros(input.dtype(), result);
  for (int64_t start = 0; start < input.size(); start += columns) {
    const int64_t row = start / columns % input.dim(-2);
    const int64_t first = below < 0 ? 0 : std::max<int64_t>(row - below, 0);
    const int64_t end = above < 0 ? columns : std::min(row + above + 1, columns);
    if (first < end) copy_elements(input, start + first, output, start + first, end - first);
  }
  return output;
}

Shape tensor_diag_rule(const ShapeCall& call) {
  expect_min_rank(call.shape(0), 1, "diagonal");
  return call.shape(0).concatenate(call.shape(0));
}

Tensor tensor_diag(const KernelCall& call, const Dims& result) {
  const int64_t count = call.input(0).size();
  Tensor output = Tensor::zeros(call.input(0).dtype(), result);
  copy_block({count}, call.input(0), {.strides = {1}}, output, {.strides = {count + 1}});
  return output;
}

Shape tensor_diag_part_rule(const ShapeCall& call) {
  if (!call.shape(0).has_rank()) return {};
  const Dims& dims = call.shape(0).dims();
  const int64_t half = std::ssize(dims) / 2;
  return same_shape(dims_between(dims, 0, half), dims_from(dims, half), "the two halves of the shape");
}

Tensor tensor_diag_part(const KernelCall& call, const Dims& result) {
  const int64_t count = element_count(result);
  return extract_block({count}, call.input(0), {.strides = {count + 1}}).reshaped(result);
}

}  // namespace

Kernels diagonal_kernels() {
  return {
      shaped("MatrixDiag", matrix_diag_rule, matrix_diag),
      shaped("MatrixDiagV2", matrix_diag_rule, matrix_diag),
      shaped("MatrixDiagV3", matrix_diag_rule, matrix_diag),
      shaped("MatrixDiagPart", diag_part_rule, matrix_diag_part),
      shaped("MatrixDiagPartV2", diag_part_rule, matrix_diag_part),
      shaped("MatrixDiagPartV3", diag_part_rule, matrix_diag_part),
      shaped("MatrixSetDiag", set_diag_rule, matrix_set_diag),
      shaped("MatrixSetDiagV2", set_diag_rule, matrix_set_diag),
      shaped("MatrixSetDiagV3", set_diag_rule, matrix_set_diag),
      shaped("MatrixBandPart", band_part_rule, matrix_band_part),
      shaped("Diag", tensor_diag_rule, tensor_diag),
      shaped("DiagPart", tensor_diag_part_rule, tensor_diag_part),
  };
}

}  // namespace graft::structural
