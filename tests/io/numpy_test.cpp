#include "engine/io/numpy.h"

#include "engine/base/error.h"
#include "engine/io/wire/checksum.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

std::string npy_of(std::string_view descr, std::string_view shape, std::string_view data,
                   bool fortran = false) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", descr,
                                         fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\1\0", 8) + fixed_bytes<uint16_t>(header.size()) + header + std::string(data);
}

TEST_CASE("an archive keeps the zero bytes at the end of a text") {
  const Scratch scratch;
  const Tensor texts = Tensor::of<std::string>({3}, {std::string("a\0\0", 3), "bcde", std::string(1, '\0')});
  write_npz(scratch / "a.npz", {{"x", texts}});
  const NamedTensors read = read_npz(scratch / "a.npz");
  CHECK(read.size() == 1);
  CHECK(identical(read.at("x"), texts));

  for (const int64_t length : {int64_t{0}, int64_t{1} << 40}) {
    write_npz(scratch / "b.npz",
              {{"x", Tensor::scalar(std::string("a"))}, {"x:lengths", Tensor::scalar(length)}});
    CHECK(error_of([&] { read_npz(scratch / "b.npz"); }) == Has{"does not fit its text"});
  }
}

TEST_CASE("arrays read back from an archive, which is always the same bytes") {
  const NamedTensors tensors{{"a/b:1", Tensor::of<float>({2, 1}, {1.5, -2})},
                             {"empty", Tensor::zeros(DType::int64, {0, 3})},
                             {"flag", Tensor::scalar(true)},
                             {"名字", Tensor::of<std::string>({2}, {"", "naïve"})}};
  const Scratch scratch;
  write_npz(scratch / "a.npz", tensors);
  write_npz(scratch / "b.npz", read_npz(scratch / "a.npz"));
  CHECK(scratch.read("a.npz") == scratch.read("b.npz"));
  for (const auto& [name, tensor] : tensors) CHECK(identical(read_npz(scratch / "b.npz").at(name), tensor));
  write_npz(scratch / "none.npz", {});
  CHECK(read_npz(scratch / "none.npz").empty());
}

TEST_CASE("Fortran order, big-endian numbers and Unicode are converted") {
  CHECK(identical(decode_npy(npy_of("'|u1'", "(2, 3)", "\1\4\2\5\3\6", true)),
                  Tensor::of<uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6})));
  CHECK(decode_npy(npy_of("'>i2'", "()", "\1\2")).item<int16_t>() == 0x0102);
  const std::string codes = fixed_bytes(U'é') + fixed_bytes(U'中') + fixed_bytes(U'😀') + fixed_bytes(U'\0');
  CHECK(decode_npy(npy_of("'<U4'", "(1,)", codes)).item<std::string>() == "é中😀");
}

TEST_CASE("an array that is no tensor is refused with the cause") {
  const auto error = [](const std::string& bytes) { return error_of([&] { decode_npy(bytes); }); };
  CHECK(error(npy_of("'|O'", "(1,)", "")) == Has{"Python objects"});
  CHECK(error(npy_of("[('a', '<f4')]", "(1,)", "1234")) == Has{"records"});
  CHECK(error(npy_of("'<f4'", "(1000000000000,)", "1234")) == Has{"truncated"});
  CHECK(error(npy_of("'<f16'", "()", std::string(16, 'x'))) == Has{"no counterpart"});
  CHECK(error("1,2,3") == Has{"no NumPy array"});
}

TEST_CASE("a damaged or oversized archive is refused") {
  const Scratch scratch;
  write_npz(scratch / "a.npz", {{"x", Tensor::of<std::string>({1}, {"payload"})}});
  const std::string archive = scratch.read("a.npz");
  const auto error = [](const std::string& bytes) { return error_of([&] { decode_npz(bytes); }); };
  CHECK(error(archive.substr(0, archive.size() - 9)) == Has{"truncated or damaged"});
  CHECK(error(std::string(archive).replace(archive.find("payload"), 1, "P")) ==
        Has{"array 'x': the entry is damaged"});
  constexpr size_t inflated_size_at = 24;
  CHECK(error(std::string(archive).replace(archive.find("PK\1\2") + inflated_size_at, 4,
                                           fixed_bytes(3U << 30))) == Has{"beyond the limit of 1"});
}

}  // namespace
}  // namespace graft::testing
