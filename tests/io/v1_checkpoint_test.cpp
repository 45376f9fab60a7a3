#include <google/protobuf/text_format.h>

#include "engine/base/error.h"
#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "proto/saved_model.pb.h"
#include "tests/support/testing.h"

namespace graft::testing {
namespace {

pb::SavedTensorSlices v1_record_of(const std::string& text) {
  pb::SavedTensorSlices record;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &record));
  return record;
}

/// A shard with two of the four elements of 'w', from `start` on.
std::string v1_shard(int start, const std::string& values, const std::string& type = "DT_FLOAT") {
  const std::string slice = fmt::format("slice {{ extent {{ start: {} length: 2 }} }}", start);
  const pb::SavedTensorSlices listing = v1_record_of(fmt::format(
      "meta {{ tensor {{ name: 'w' shape {{ dim {{ size: 4 }} }} type: {} {} }} }}", type, slice));
  const pb::SavedTensorSlices data =
      v1_record_of(fmt::format("data {{ name: 'w' {} data {{ float_val: [{}] }} }}", slice, values));
  return encode_table(
      {{"", listing.SerializeAsString()}, {slice_key("w", data.data().slice()), data.SerializeAsString()}});
}

struct V1Shards : Scratch {
  V1Shards() {
    write("c-00000-of-00002", v1_shard(0, "1, 2"));
    write_second(v1_shard(2, "3, 4"));
  }
  void write_second(std::string_view bytes) const { write("c-00001-of-00002", bytes); }
  bool reads_right(std::string_view name) const {
    return identical(Checkpoint(find_checkpoint(*this / name)).read("w"),
                     Tensor::of<float>({4}, {1, 2, 3, 4}));
  }
  std::string refusal() const {
    return error_of([&] { reads_right("c"); });
  }
};

TEST_CASE("a V1 checkpoint goes by its prefix, its pattern, a shard or its directory") {
  const V1Shards shards;
  for (const char* name : {"c", R"(c-?????-of-00002)", "c-00001-of-00002", "."})
    CHECK(shards.reads_right(name));
  shards.write("c-00000-of-00001", v1_shard(0, "5, 6"));
  CHECK(shards.refusal() == Has{"stands for two checkpoints"});
  CHECK(shards.reads_right("c-00000-of-00002"));
}

TEST_CASE("a V1 checkpoint whose shards do not add up is refused") {
  const V1Shards shards;
  const auto refusal_with = [&](const std::string& second) {
    shards.write_second(second);
    return shards.refusal();
  };
  CHECK(refusal_with(v1_shard(2, "3")) == Has{"float32[2] tensor is stored with 1 value"});
  CHECK(refusal_with(v1_shard(2, "3, 4, 5")) == Has{"stored with 3 values"});
  CHECK(refusal_with(v1_shard(1, "3, 4")) == Has{"overlap"});
  CHECK(refusal_with(v1_shard(0, "3, 4")) == Has{"overlap"});
  CHECK(refusal_with(v1_shard(3, "3, 4")) == Has{"reaches outside"});
  CHECK(refusal_with(v1_shard(2, "3, 4", "DT_INT32")) == Has{"another type or shape"});
  CHECK(refusal_with(encode_table({{"", v1_record_of("meta {}").SerializeAsString()}})) ==
        Has{"leave out 2"});
  std::filesystem::remove(shards / "c-00001-of-00002");
  CHECK(shards.refusal() == Has{"c-00001-of-00002 is missing"});
}

TEST_CASE("no damage to a V1 checkpoint gives other values") {
  const V1Shards shards;
  const std::string sound = v1_shard(2, "3, 4");
  for (size_t at = 0; at < sound.size(); ++at) {
    shards.write_second(sound.substr(0, at));
    CHECK(shards.refusal() == Has{at == 0 ? "00002: the file is empty" : "00002: the file is truncated"});
    std::string damaged = sound;
    damaged[at] ^= 0x14;
    shards.write_second(damaged);
    // Some bytes are padding.
    const std::string refusal = error_of([&] { CHECK(shards.reads_right("c")); });
    if (refusal != "no error") CHECK(refusal == Has{"c-00001-of-00002"});
  }
}

TEST_CASE("a damaged V1 checkpoint is not passed over for a sound one") {
  const V1Shards shards;
  shards.write("model", "cut short");
  CHECK(checkpoint_beside(shards / "model.meta") == shards / "model");
}

}  // namespace
}  // namespace graft::testing
