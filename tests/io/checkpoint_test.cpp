#include "engine/io/checkpoint/checkpoint.h"

#include <snappy.h>

#include <numeric>

#include "engine/base/error.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "engine/io/wire/checksum.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

CheckpointItem item_of(std::string key, const Tensor& tensor, std::string slice = "") {
  return {std::move(key), std::move(slice), [tensor] { return tensor; }};
}

Checkpoint checkpoint_of(const Scratch& scratch, const std::vector<CheckpointItem>& items) {
  std::string data;
  scratch.write("c.index", write_checkpoint(items, [&](std::string_view bytes) { data += bytes; }));
  scratch.write("c.data-00000-of-00001", data);
  return Checkpoint(scratch / "c");
}

/// A table of one data block, which is stored compressed.
std::string snappy_table(std::string_view compressed) {
  const auto with_trailer = [](const std::string& block, char type) {
    return block + type + fixed_bytes(masked_crc(block + type));
  };
  std::string handle(1, '\0');
  append_varint(handle, compressed.size());
  const std::string index = std::string{0, 1, static_cast<char>(handle.size()), 'z'} + handle +
                            fixed_bytes(uint32_t{0}) + fixed_bytes(uint32_t{1});
  const std::string data = with_trailer(std::string(compressed), 1);
  std::string footer(2, '\0');
  append_varint(footer, data.size());
  append_varint(footer, index.size());
  footer.resize(40);
  return data + with_trailer(index, 0) + footer + std::string(table_magic);
}

TEST_CASE("the masked checksum is TensorFlow's") {
  CHECK(masked_crc("123456789") == 0xC78AB0E5);
  CHECK(Crc32c().update("1234").update("56789").masked() == 0xC78AB0E5);
}

TEST_CASE("slices that TensorFlow wrote are joined, and cut anew") {
  const Checkpoint checkpoint(source_path("tests/data/models/partitioned/model"));
  std::vector<float> all(300);
  std::iota(all.begin(), all.end(), 0.0F);
  CHECK(identical(checkpoint.read("table"), Tensor::of<float>({100, 3}, all)));
  CHECK(
      identical(checkpoint.read("table", "100 3 33,2:1,2"), Tensor::of<float>({2, 2}, {100, 101, 103, 104})));
  CHECK(error_of([&] { checkpoint.read("table", "100 3 99,2:-"); }) == Has{"reaches outside"});
  CHECK(error_of([&] { checkpoint.read("table", "50 3 0,2:-"); }) == Has{"its shape is [100, 3]"});
  CHECK(error_of([&] { checkpoint.read("tabel"); }) == Has{"did you mean 'table'"});
}

TEST_CASE("a whole tensor is a view of the file") {
  const Checkpoint checkpoint(source_path("tests/data/models/checkpoint/model"));
  CHECK(checkpoint.read("kernel").shares_storage_with(checkpoint.read("kernel")));
}

TEST_CASE("what is written reads back") {
  const Tensor words = Tensor::of<std::string>({3}, {"", std::string("a\0b", 3), std::string(300, 'x')});
  const Tensor flags = Tensor::of<bool>({3}, {true, false, true});
  const Tensor nothing = Tensor::zeros(DType::int64, {0, 4});
  const Scratch scratch;
  const Checkpoint checkpoint =
      checkpoint_of(scratch, {item_of("words", words), item_of("flags", flags), item_of("nothing", nothing),
                              item_of("m", Tensor::of<double>({2, 1}, {1, 3}), "2 2 -:0,1"),
                              item_of("m", Tensor::of<double>({2, 1}, {2, 4}), "2 2 -:1,1")});
  CHECK(identical(checkpoint.read("words"), words));
  CHECK(identical(checkpoint.read("flags"), flags));
  CHECK(identical(checkpoint.read("nothing"), nothing));
  CHECK(identical(checkpoint.read("m"), Tensor::of<double>({2, 2}, {1, 2, 3, 4})));
}

TEST_CASE("slices must cover what is read, once") {
  const Tensor pair = Tensor::of<float>({2}, {1, 2});
  const Scratch scratch;
  const Checkpoint checkpoint = checkpoint_of(
      scratch,
      {item_of("gap", pair, "4 0,2"), item_of("twice", pair, "4 0,2"), item_of("twice", pair, "4 1,2")});
  CHECK(error_of([&] { checkpoint.read("gap"); }) == Has{"leave out 2 elements"});
  CHECK(error_of([&] { checkpoint.read("twice"); }) == Has{"overlap"});
}

TEST_CASE("a large checkpoint's copies are right, and made once") {
  Tensor wide = Tensor::uninitialized(DType::int32, {2, 200'000});
  std::iota(wide.mutable_values<int32_t>().begin(), wide.mutable_values<int32_t>().end(), 0);
  const Scratch scratch;
  checkpoint_of(scratch, {item_of("m", wide, "2 200001 -:0,200000"),
                          item_of("m", Tensor::of<int32_t>({2, 1}, {-1, -2}), "2 200001 -:200000,1")});
  std::filesystem::resize_file(scratch / "c.data-00000-of-00001", 600 << 20);
  const Checkpoint checkpoint(scratch / "c");
  const Tensor joined = checkpoint.read("m");
  CHECK(identical(joined.part(199'999, {3}), Tensor::of<int32_t>({3}, {199'999, -1, 200'000})));
  CHECK(joined.values<int32_t>().back() == -2);
  CHECK(joined.shares_storage_with(checkpoint.read("m")));
}

TEST_CASE("a table of several blocks reads back") {
  SortedTable table;
  for (int i = 0; i < 700; ++i) table[fmt::format("key{}", i)] = std::string(1000, static_cast<char>(i));
  CHECK((decode_table(encode_table(table)) == table));
}

TEST_CASE("Snappy blocks are inflated, within a limit") {
  const std::string block = std::string{0, 2, 1, 'a', 'b', '1', 1, 1, 1, 'c', '2'} +
                            fixed_bytes(uint32_t{0}) + fixed_bytes(uint32_t{1});
  std::string compressed;
  snappy::Compress(block.data(), block.size(), &compressed);
  CHECK((decode_table(snappy_table(compressed)) == SortedTable{{"ab", "1"}, {"ac", "2"}}));
  CHECK(error_of([] { decode_table(snappy_table("\xFF\xFF\xFF\xFF\x07")); }) == Has{"limit of 256"});
}

}  // namespace
}  // namespace graft::testing
