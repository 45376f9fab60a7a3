#include "engine/tensor/tensor_proto.h"

#include <google/protobuf/io/coded_stream.h>

#include <cstring>

#include "engine/base/error.h"
#include "engine/base/vectors.h"
#include "proto/tensor.pb.h"

namespace graft {
namespace {

constexpr size_t smallest_shared_content = 4096;

/// Typed lists widen narrow elements; on a little-endian machine the element is the first bytes.
template <typename Wide>
Tensor from_typed_list(DType dtype, const google::protobuf::RepeatedField<Wide>& list) {
  const size_t width = element_size(dtype);
  const size_t stride = std::max(width, sizeof(Wide));
  Tensor flat = Tensor::uninitialized(dtype, {static_cast<int64_t>(list.size() * sizeof(Wide) / stride)});
  const auto* from = reinterpret_cast<const char*>(list.data());
  for (int64_t i = 0; i < flat.size(); ++i)
    std::memcpy(flat.mutable_bytes() + i * width, from + i * stride, width);
  return flat;
}

/// All the lengths as varints, then all the bytes.
Tensor strings_from_content(const std::string& content, const Dims& dims) {
  const auto refuse = [&] { fail("{} bytes do not fit a string{} tensor", content.size(), to_string(dims)); };
  if (element_count(dims) > std::ssize(content)) refuse();
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(content.data()),
                                            static_cast<int>(content.size()));
  std::vector<int> lengths(element_count(dims));
  for (int& length : lengths) {
    if (!in.ReadVarintSizeAsInt(&length)) refuse();
  }
  Tensor tensor = Tensor::uninitialized(DType::string, dims);
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (!in.ReadString(&tensor.mutable_values<std::string>()[i], lengths[i])) refuse();
  }
  if (in.CurrentPosition() != std::ssize(content)) refuse();
  return tensor;
}

template <typename Element, typename Wide>
void to_typed_list(const Tensor& flat, google::protobuf::RepeatedField<Wide>& list) {
  const auto* first = reinterpret_cast<const Element*>(flat.bytes().data());
  const size_t count = flat.bytes().size() / sizeof(Element);
  list.Add(first, first + count);
}

/// False for a type that has no list graft writes.
bool list_values(const Tensor& flat, pb::TensorProto& proto) {
  switch (flat.dtype()) {
    case DType::float32: to_typed_list<float>(flat, *proto.mutable_float_val()); break;
    case DType::float64: to_typed_list<double>(flat, *proto.mutable_double_val()); break;
    case DType::int64: to_typed_list<int64_t>(flat, *proto.mutable_int64_val()); break;
    case DType::uint32: to_typed_list<uint32_t>(flat, *proto.mutable_uint32_val()); break;
    case DType::uint64: to_typed_list<uint64_t>(flat, *proto.mutable_uint64_val()); break;
    case DType::boolean: to_typed_list<bool>(flat, *proto.mutable_bool_val()); break;
    case DType::complex64: to_typed_list<float>(flat, *proto.mutable_scomplex_val()); break;
    case DType::complex128: to_typed_list<double>(flat, *proto.mutable_dcomplex_val()); break;
    case DType::float16:
    case DType::bfloat16: to_typed_list<uint16_t>(flat, *proto.mutable_half_val()); break;
    case DType::int8:
    case DType::qint8: to_typed_list<int8_t>(flat, *proto.mutable_int_val()); break;
    case DType::int16:
    case DType::qint16: to_typed_list<int16_t>(flat, *proto.mutable_int_val()); break;
    case DType::int32:
    case DType::qint32: to_typed_list<int32_t>(flat, *proto.mutable_int_val()); break;
    case DType::uint8:
    case DType::quint8: to_typed_list<uint8_t>(flat, *proto.mutable_int_val()); break;
    case DType::uint16:
    case DType::quint16: to_typed_list<uint16_t>(flat, *proto.mutable_int_val()); break;
    case DType::string:
      for (const std::string& text : flat.values<std::string>()) proto.add_string_val(text);
      break;
    default: return false;
  }
  return true;
}

}  // namespace

Shape from_proto(const pb::TensorShapeProto& proto) {
  if (proto.unknown_rank()) return {};
  // Grappler leaves symbolic sizes below -1.
  return mapped(proto.dim(), [](const pb::TensorShapeDim& dim) { return std::max(dim.size(), unknown_dim); });
}

void to_proto(const Shape& shape, pb::TensorShapeProto& proto) {
  if (!shape.has_rank()) {
    proto.set_unknown_rank(true);
    return;
  }
  for (const int64_t dim : shape.dims()) proto.add_dim()->set_size(dim);
}

Tensor listed_values(const pb::TensorProto& proto, DType dtype) {
  switch (dtype) {
    case DType::float32: return from_typed_list(dtype, proto.float_val());
    case DType::float64: return from_typed_list(dtype, proto.double_val());
    case DType::int64: return from_typed_list(dtype, proto.int64_val());
    case DType::uint32: return from_typed_list(dtype, proto.uint32_val());
    case DType::uint64: return from_typed_list(dtype, proto.uint64_val());
    case DType::boolean: return from_typed_list(dtype, proto.bool_val());
    case DType::complex64: return from_typed_list(dtype, proto.scomplex_val());
    case DType::complex128: return from_typed_list(dtype, proto.dcomplex_val());
    case DType::float16:
    case DType::bfloat16: return from_typed_list(dtype, proto.half_val());
    case DType::int8:
    case DType::int16:
    case DType::int32:
    case DType::uint8:
    case DType::uint16:
    case DType::qint8:
    case DType::qint16:
    case DType::qint32:
    case DType::quint8:
    case DType::quint16: return from_typed_list(dtype, proto.int_val());
    case DType::string:
      return Tensor::of<std::string>({proto.string_val_size()},
                                     {proto.string_val().begin(), proto.string_val().end()});
    default: return {};
  }
}

Constant from_proto(const pb::TensorProto& proto, const std::shared_ptr<const void>& owner) {
  const auto dtype = static_cast<DType>(proto.dtype());
  const Shape shape = from_proto(proto.tensor_shape());
  if (!shape.is_fully_known()) fail("a tensor has the incomplete shape {}", to_string(shape));
  const std::string& content = proto.tensor_content();
  if (!content.empty() && dtype == DType::string) return strings_from_content(content, shape.dims());
  if (!content.empty() && element_size(dtype) > 0) {
    if (dtype == DType::boolean &&
        content.find_first_not_of(std::string_view("\0\1", 2)) != std::string::npos) {
      fail("a bool tensor holds a byte other than 0 and 1");
    }
    return Tensor::view(dtype, shape.dims(), content.size() < smallest_shared_content ? nullptr : owner,
                        content);
  }
  Tensor listed = listed_values(proto, dtype);
  if (!listed.valid()) return Constant::opaque(dtype, shape.dims(), proto.SerializeAsString());
  return Constant::padded(shape.dims(), std::move(listed));
}

void to_proto(const Constant& constant, pb::TensorProto& proto) {
  if (constant.is_opaque()) {
    if (!proto.ParseFromString(constant.encoded()))
      fail("the bytes of a {} constant are not a serialized TensorProto", to_string(constant.dtype()));
    return;
  }
  proto.set_dtype(static_cast<pb::DataType>(constant.dtype()));
  to_proto(constant.dims(), *proto.mutable_tensor_shape());
  const Tensor& stored = constant.stored();
  // TensorFlow's Python reads strings only from the list; scalars are listed to be readable as text.
  const bool wants_list =
      stored.size() <= 1 || stored.size() < constant.size() || stored.dtype() == DType::string;
  if (wants_list && list_values(stored, proto)) return;
  const Tensor full = constant.tensor();
  proto.set_tensor_content(full.bytes().data(), full.bytes().size());
}

}  // namespace graft
