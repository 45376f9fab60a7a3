#include "engine/base/overwriting.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/standard_streams.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

/// Follows a dangling link too, since the run may be about to write its target.
fs::path follow_links(const fs::path& path, int& links_left) {
  std::error_code unreadable;
  fs::path place;
  for (const fs::path& name : fs::absolute(path)) {
    if (name.empty() || name == ".") continue;
    place = name == ".." ? place.parent_path() : place / name;
    if (fs::is_symlink(place, unreadable) && links_left-- > 0)
      place = follow_links(place.parent_path() / fs::read_symlink(place, unreadable), links_left);
  }
  return place;
}

fs::path where_it_leads(const fs::path& path) {
  int links_left = 40;  // Links may form a cycle.
  return follow_links(path, links_left);
}

fs::path replaced_by(const FileAccesses::Write& write) {
  return write.entry.empty() ? write.path : write.path / write.entry;
}

bool writes_collide(const fs::path& a, const fs::path& b) {
  if (is_standard_output(a) && is_standard_output(b)) return true;
  // In a build's log, standard output and error are one pipe, where nothing replaces anything.
  std::error_code absent;
  if (fs::is_fifo(a, absent) || fs::is_socket(a, absent)) return false;
  return covers_path(a, b) || covers_path(b, a);
}

}  // namespace

void FileAccesses::add_reads(std::span<const fs::path> paths) {
  for (const fs::path& path : paths) reads.push_back({path});
}

bool is_stream(const fs::path& path) {
  std::error_code absent;
  return path == "-" || fs::is_other(path, absent);
}

bool covers_path(const fs::path& outer, const fs::path& inner) {
  if (outer.empty() || inner.empty()) return false;
  if (outer == "-" || inner == "-") return false;
  std::error_code absent;
  const fs::path place = where_it_leads(outer);
  return fs::equivalent(outer, inner, absent) ||
         std::ranges::mismatch(place, where_it_leads(inner)).in1 == place.end();
}

void check_overwriting(const FileAccesses& files) {
  using Content = FileAccesses::Content;
  for (const FileAccesses::Read& read : files.reads) check_not_standard_output(read.path);
  for (size_t i = 0; i < files.writes.size(); ++i) {
    const FileAccesses::Write& write = files.writes[i];
    const fs::path replaced = replaced_by(write);
    for (const FileAccesses::Write& earlier : std::span(files.writes).first(i)) {
      if (earlier.flag == write.flag || !writes_collide(replaced, replaced_by(earlier))) continue;
      if (is_standard_output(replaced) && is_standard_output(earlier.path))
        fail("{} and {} name the same file, standard output", earlier.flag, write.flag);
      if (earlier.content == Content::other) fail("{} and {} name the same file", earlier.flag, write.flag);
      fail("{} {} would overwrite a model", write.flag, write.path.string());
    }
    for (const FileAccesses::Read& read : files.reads) {
      const bool may_replace = write.content != Content::other && write.content == read.content;
      // Writing to a terminal or a pipe does not destroy what was read from it.
      if (!may_replace && !is_stream(read.path) && covers_path(replaced, read.path))
        fail("{} {} would overwrite an input", write.flag, write.path.string());
    }
  }
}

}  // namespace graft
