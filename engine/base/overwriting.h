#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace graft {

/// Every file that one run reads and writes. An empty path stands for no file, and "-" for standard input
/// or output.
struct FileAccesses {
  /// A model may be written over a model, so a graph may replace a graph, and its data other data.
  enum class Content { other, graph, model_data };

  struct Read {
    std::filesystem::path path;
    Content content = Content::other;
  };
  struct Write {
    std::string flag;
    std::filesystem::path path;
    Content content = Content::other;
    /// Where `path` is a directory: the entry of it that is replaced, with all that is under it.
    std::filesystem::path entry{};
  };

  std::vector<Read> reads{};
  std::vector<Write> writes{};

  void add_reads(std::span<const std::filesystem::path> paths);
};

/// Whether replacing `outer` replaces `inner`.
bool covers_path(const std::filesystem::path& outer, const std::filesystem::path& inner);

/// Fails if a write would destroy something that is read, or what another flag writes. Paths are compared by
/// where they lead, through links of both kinds, and whether or not the file is there yet. Standard output
/// counts as written in every run.
void check_overwriting(const FileAccesses& files);

/// Standard input, a pipe or a device.
bool is_stream(const std::filesystem::path& path);

}  // namespace graft
