#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Where checkpoints lie on disk. A prefix P stands for P.index and P.data-00000-of-00001, or else for a
// V1 checkpoint: the file P, or shards such as P-00000-of-00002.

namespace graft {

std::filesystem::path shard_path(const std::filesystem::path& prefix, int shard, int shards);
/// Without ".index" or ".data-00000-of-00001".
std::filesystem::path checkpoint_prefix_of(const std::filesystem::path& path);

/// Sorted names.
std::vector<std::string> files_ending_in(const std::filesystem::path& directory, std::string_view ending);
/// The prefix that the directory's `checkpoint` file names, or else empty.
std::filesystem::path latest_checkpoint_in(const std::filesystem::path& directory);

/// The prefix that a user means by a prefix, one of its files, or a directory. Fails if there is none.
std::filesystem::path find_checkpoint(const std::filesystem::path& path);
/// The prefix that belongs to a MetaGraph's file, or else empty.
std::filesystem::path checkpoint_beside(const std::filesystem::path& meta_graph);
/// Where the MetaGraph would be that was saved with a checkpoint, which is given by its prefix or a file.
std::filesystem::path meta_graph_beside(const std::filesystem::path& checkpoint);
/// Whether it has files, whatever they hold.
bool checkpoint_exists(const std::filesystem::path& prefix);
/// All that the prefix stands for, some of which may be missing; none unless it is a V1 checkpoint's. It may
/// also be the name of one shard, or the pattern for all that TensorFlow gives: P-?????-of-00002.
std::vector<std::filesystem::path> v1_checkpoint_files(const std::filesystem::path& prefix);

/// The last bytes of a checkpoint's index, and of a whole V1 checkpoint.
constexpr std::string_view table_magic = "\x57\xFB\x80\x8B\x24\x75\x47\xDB";
inline bool has_table_footer(std::string_view bytes) { return bytes.ends_with(table_magic); }
/// The same of a file. False if it cannot be read.
bool is_table_file(const std::filesystem::path& file);

/// Whether a name that a model gives stays under the directory it is relative to.
bool stays_inside(const std::filesystem::path& name);

}  // namespace graft
