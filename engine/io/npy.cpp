#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "engine/base/atomic_file.h"
#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/io/numpy.h"
#include "engine/tensor/convert.h"

namespace graft {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// The first entry for a letter and size is the one that is read.
constexpr std::array<std::pair<DType, char>, 19> npy_kinds{{
    {DType::boolean, 'b'},   {DType::float16, 'f'},    {DType::float32, 'f'}, {DType::float64, 'f'},
    {DType::int8, 'i'},      {DType::int16, 'i'},      {DType::int32, 'i'},   {DType::int64, 'i'},
    {DType::uint8, 'u'},     {DType::uint16, 'u'},     {DType::uint32, 'u'},  {DType::uint64, 'u'},
    {DType::complex64, 'c'}, {DType::complex128, 'c'}, {DType::qint8, 'i'},   {DType::qint16, 'i'},
    {DType::qint32, 'i'},    {DType::quint8, 'u'},     {DType::quint16, 'u'},
}};

struct NpyHeader {
  bool big_endian = false;
  char kind = 0;
  /// In bytes.
  size_t item_size = 0;
  bool fortran_order = false;
  Dims dims;
};

Dims parse_npy_dims(const std::string& tuple) {
  Dims dims;
  for (const std::string& part : split(tuple, ',')) {
    const std::string_view digits = trimmed(part);
    if (digits.empty()) continue;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), dims.emplace_back()).ec !=
        std::errc()) {
      fail("the shape ({}) is damaged", tuple);
    }
  }
  return dims;
}

NpyHeader parse_npy_header(const std::string& text) {
  static const RE2 descr(R"(['"]descr['"]\s*:\s*['"]([<>|=]?)([A-Za-z])(\d{0,9})['"])", RE2::Latin1);
  static const RE2 order(R"(['"]fortran_order['"]\s*:\s*(True|False))", RE2::Latin1);
  static const RE2 shape(R"(['"]shape['"]\s*:\s*\(([\dL\s,]*)\))", RE2::Latin1);
  std::string endian, kind, size, fortran, tuple;
  if (!RE2::PartialMatch(text, order, &fortran) || !RE2::PartialMatch(text, shape, &tuple)) {
    fail("the array's header is damaged");
  }
  if (!RE2::PartialMatch(text, descr, &endian, &kind, &size))
    fail("an array of records or dates is no tensor");
  if (kind == "O") {
    throw Error("an array of Python objects is a pickle, which graft does not load",
                "save text as array.astype('S') or array.astype('U')");
  }
  const size_t count = size.empty() ? 0 : std::stoul(size);
  return {endian == ">", kind[0], kind == "U" ? count * sizeof(char32_t) : count, fortran == "True",
          parse_npy_dims(tuple)};
}

/// Leaves the data in `bytes`.
NpyHeader take_npy_header(std::string_view& bytes) {
  if (bytes.starts_with("PK")) fail("this is a .npz archive of named arrays, not one .npy array");
  if (!bytes.starts_with(npy_magic)) fail("this is no NumPy array");
  const size_t length_at = npy_magic.size() + 2;
  if (bytes.size() < length_at + sizeof(uint32_t)) fail("the array's header is truncated");
  const size_t length_size = bytes[npy_magic.size()] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + length_at, length_size);
  bytes.remove_prefix(length_at + length_size);
  if (length > bytes.size()) fail("the array's header is truncated");
  const std::string text(bytes.substr(0, length));
  bytes.remove_prefix(length);
  return parse_npy_header(text);
}

std::string utf8_from_ucs4(std::string_view item) {
  std::string text;
  for (size_t at = 0; at < item.size(); at += sizeof(char32_t)) {
    char32_t code = 0;
    std::memcpy(&code, item.data() + at, sizeof code);
    if (code > 0x10FFFF) fail("a text holds {:#x}, which is no character", static_cast<uint32_t>(code));
    const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr std::array<uint8_t, 4> leads{0x00, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(leads[trailing] | code >> (6 * trailing));
    for (int i = trailing; i-- > 0;) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
  }
  return text;
}

Tensor npy_strings(const NpyHeader& header, std::string_view data) {
  Tensor tensor = Tensor::uninitialized(DType::string, header.dims);
  for (std::string& text : tensor.mutable_values<std::string>()) {
    const std::string_view item = data.substr(0, header.item_size);
    data.remove_prefix(header.item_size);
    text = header.kind == 'U' ? utf8_from_ucs4(item) : std::string(item);
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return tensor;
}

Tensor npy_numbers(const NpyHeader& header, std::string_view data) {
  for (const auto& [dtype, kind] : npy_kinds) {
    if (kind != header.kind || element_size(dtype) != header.item_size) continue;
    Tensor tensor = Tensor::view(dtype, header.dims, nullptr, data);
    if (dtype == DType::boolean) {
      std::ranges::transform(data, tensor.mutable_bytes(), [](char byte) { return byte != 0; });
    }
    return tensor;
  }
  fail("NumPy's type '{}{}' has no counterpart in TensorFlow", header.kind, header.item_size);
}

std::string to_little_endian(const NpyHeader& header, std::string_view data) {
  size_t word = header.item_size;
  if (header.kind == 'c') word = std::max<size_t>(word / 2, 1);
  if (header.kind == 'U') word = sizeof(char32_t);
  if (header.kind == 'S') word = 1;
  std::string swapped(data);
  for (size_t at = 0; at + word <= swapped.size(); at += word) {
    std::reverse(swapped.data() + at, swapped.data() + at + word);
  }
  return swapped;
}

Tensor from_fortran_order(const Tensor& stored) {
  Tensor tensor = Tensor::uninitialized(stored.dtype(), stored.dims());
  if (tensor.size() == 0) return tensor;
  Dims strides(stored.rank(), 1);
  for (int axis = stored.rank() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * stored.dim(axis);
  for (int64_t from = 0; from < stored.size(); ++from) {
    int64_t to = 0;
    for (int64_t axis = 0, rest = from; rest > 0; rest /= stored.dim(axis++)) {
      to += rest % stored.dim(axis) * strides[axis];
    }
    copy_elements(stored, from, tensor, to, 1);
  }
  return tensor;
}

std::string npy_header(std::string_view descr, const Dims& dims) {
  constexpr size_t alignment = 64;
  std::string tuple;
  for (const int64_t dim : dims) tuple += fmt::format("{},", dim);
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", descr, tuple);
  const size_t before = npy_magic.size() + 4;
  text.append(alignment - 1 - (before + text.size()) % alignment, ' ') += '\n';
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(text.size()),
                                               static_cast<char>(text.size() >> 8)};
  return std::string(npy_magic).append(version_and_length.data(), version_and_length.size()) + text;
}

}  // namespace

Tensor decode_npy(std::string_view bytes) {
  const NpyHeader header = take_npy_header(bytes);
  const int64_t count = element_count(header.dims);
  if (header.item_size == 0) fail("the array's elements have no size");
  if (bytes.size() / header.item_size < static_cast<size_t>(count)) {
    fail("the array is truncated: {} do not fill the shape {}", counted(std::ssize(bytes), "byte"),
         to_string(header.dims));
  }
  bytes = bytes.substr(0, count * header.item_size);
  const std::string swapped = header.big_endian ? to_little_endian(header, bytes) : "";
  if (header.big_endian) bytes = swapped;
  const bool is_text = header.kind == 'S' || header.kind == 'U';
  const Tensor stored = is_text ? npy_strings(header, bytes) : npy_numbers(header, bytes);
  return header.fortran_order ? from_fortran_order(stored) : stored;
}

std::string encode_npy(const Tensor& tensor) {
  if (tensor.dtype() == DType::bfloat16) return encode_npy(cast(tensor, DType::float32));
  if (tensor.dtype() == DType::string) {
    size_t width = 1;
    for (const std::string& text : tensor.values<std::string>()) width = std::max(width, text.size());
    std::string bytes = npy_header(fmt::format("|S{}", width), tensor.dims());
    for (const std::string& text : tensor.values<std::string>()) {
      bytes.append(text).append(width - text.size(), '\0');
    }
    return bytes;
  }
  const auto kind = std::ranges::find(npy_kinds, tensor.dtype(), &std::pair<DType, char>::first);
  if (kind == npy_kinds.end()) fail("NumPy cannot hold a {}", to_string(tensor.dtype()));
  const std::string descr = fmt::format("<{}{}", kind->second, element_size(tensor.dtype()));
  return npy_header(descr, tensor.dims()).append(tensor.bytes());
}

Tensor read_npy(const std::filesystem::path& path) {
  const FileContent content = read_file(path);
  return in_context(path.string(), [&] { return decode_npy(content.bytes); });
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  write_file(path, encode_npy(tensor));
}

}  // namespace graft
