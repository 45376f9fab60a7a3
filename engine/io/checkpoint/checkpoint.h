#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/base/file.h"
#include "engine/io/checkpoint/slice.h"
#include "engine/io/checkpoint/sorted_table.h"
#include "engine/io/wire/wire.h"

// TensorFlow's checkpoints: finding one (checkpoint_files.h), its index (sorted_table.h), the older format
// (v1_checkpoint.h) and partitioned tensors (slice.h, partitions.h). saved_state.h gives a model its saved
// values by following the model's own restore op (restore_plan.h), as TensorFlow would. A tensor is read, and
// its checksum verified, only when it is needed.

namespace graft {

namespace pb {
class BundleEntry;
}

/// A TensorBundle, or else a V1 checkpoint. Opening one reads its index and maps its data; values are touched
/// only by `read`.
class Checkpoint {
 public:
  explicit Checkpoint(std::filesystem::path prefix);

  bool contains(std::string_view key) const { return !key.empty() && index_.contains(key); }
  std::vector<std::string> keys() const;
  /// The type and the whole shape of a tensor that it contains.
  std::pair<DType, Dims> type_of(std::string_view key) const;
  /// All of a tensor, or the slice that `slice_spec` describes, with its checksum verified. It shares the
  /// file's storage where it lies there whole and aligned.
  Tensor read(const std::string& key, std::string_view slice_spec = {}) const;
  /// The data shards, then the index if there is one.
  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  /// A stored tensor or slice.
  struct Piece {
    Slice box;
    FileContent content;
    /// Instead of `content`.
    Tensor strings;
  };

  void open_bundle();
  void open_v1_shards();
  Piece read_v1_piece(const std::string& key, DType dtype, Slice box) const;
  pb::BundleEntry entry_of(std::string_view key) const;
  Piece read_piece(const pb::BundleEntry& entry, DType dtype, Slice box) const;
  std::vector<Piece> read_pieces(const std::string& key, const pb::BundleEntry& entry,
                                 const Slice& wanted) const;
  /// A large checkpoint's large tensors are kept out of private memory, also when they must be copied.
  bool stays_in_a_file(size_t tensor_bytes) const;
  Tensor assemble(DType dtype, const Slice& wanted, const std::vector<Piece>& pieces) const;

  std::filesystem::path prefix_;
  SortedTable index_;
  std::vector<FileContent> shards_;
  /// Of a V1 checkpoint, one for each shard.
  std::vector<LargeTable> v1_tables_;
  std::vector<std::filesystem::path> files_;
  size_t data_bytes_ = 0;
  mutable std::mutex mutex_;
  /// By key and slice. Keeping them costs no memory, and reading them again would cost seconds.
  mutable std::map<std::pair<std::string, std::string>, Tensor> large_tensors_;
};

/// A tensor, or a slice of one, to be written.
struct CheckpointItem {
  std::string key;
  std::string slice_spec;
  std::function<Tensor()> read;
};

/// Streams the one data shard to `data`, holding one tensor at a time, and returns the index.
std::string write_checkpoint(const std::vector<CheckpointItem>& items, const ByteSink& data);

}  // namespace graft
