#include "engine/base/atomic_file.h"
#include "engine/io/checkpoint/checkpoint.h"
#include "engine/io/checkpoint/checkpoint_files.h"
#include "tests/fuzz/harness.h"

namespace graft::fuzzing {

/// The input is an index, and then the bytes that every shard holds.
void exercise(std::string_view input) {
  constexpr int most_shards = 3;
  const size_t magic = input.find(table_magic);
  const size_t index_size = magic == std::string_view::npos ? input.size() : magic + table_magic.size();
  const std::filesystem::path prefix = scratch_path("checkpoint");
  write_file(with_suffix(prefix, ".index"), input.substr(0, index_size));
  write_file(scratch_path("data"), input.substr(index_size));
  for (int shards = 1; shards <= most_shards; ++shards) {
    for (int shard = 0; shard < shards; ++shard) {
      std::error_code already_there;
      std::filesystem::create_symlink("data", shard_path(prefix, shard, shards), already_there);
    }
  }
  const Checkpoint checkpoint(prefix);
  for (const std::string& key : checkpoint.keys()) hash_of(checkpoint.read(key));
}

}  // namespace graft::fuzzing
