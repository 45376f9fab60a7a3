#include <zip.h>

#include <array>
#include <deque>
#include <memory>

#include "engine/base/atomic_file.h"
#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/io/numpy.h"
#include "engine/io/wire/read_limits.h"

namespace graft {
namespace {

using ZipSource = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using ZipBuffer = std::array<char, 1 << 16>;

ZipSource zip_source_of(std::string_view bytes) {
  ZipSource source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  if (!source) throw std::bad_alloc();
  return source;
}

ZipArchive open_zip(const ZipSource& source, int flags) {
  zip_error_t problem;
  zip_error_init(&problem);
  ZipArchive archive(zip_open_from_source(source.get(), flags, &problem), zip_discard);
  const std::string cause = zip_error_strerror(&problem);
  zip_error_fini(&problem);
  if (!archive) fail("the .npz archive is truncated or damaged ({})", cause);
  zip_source_keep(source.get());
  return archive;
}

std::vector<zip_stat_t> list_zip(zip_t& archive, size_t archive_size) {
  const int64_t count = zip_get_num_entries(&archive, 0);
  if (count > limits::zip_entries) {
    fail("{} entries are over the limit of {}", with_separators(count), with_separators(limits::zip_entries));
  }
  std::vector<zip_stat_t> entries(count);
  // Entries may overlap, so even stored ones count.
  uint64_t room = limits::inflated_bytes + archive_size;
  for (int64_t i = 0; i < count; ++i) {
    if (zip_stat_index(&archive, i, 0, &entries[i]) != 0) fail("{}", zip_strerror(&archive));
    if (entries[i].size > room) {
      throw Error(fmt::format("'{}' inflates the archive beyond the limit of {}", entries[i].name,
                              byte_count(limits::inflated_bytes)),
                  "save large arrays with numpy.savez, which does not compress");
    }
    room -= entries[i].size;
  }
  return entries;
}

std::string inflate_entry(zip_t& archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(&archive, entry.index, 0),
                                                                zip_fclose);
  if (!file) fail("{}", zip_strerror(&archive));
  std::string bytes;
  ZipBuffer buffer;
  // libzip verifies the checksum on reaching the end.
  while (const int64_t count = zip_fread(file.get(), buffer.data(), buffer.size())) {
    if (count < 0) fail("the entry is damaged ({})", zip_file_strerror(file.get()));
    bytes.append(buffer.data(), count);
    if (bytes.size() > entry.size) fail("the entry is longer than the archive says");
  }
  return bytes;
}

/// `bytes` must outlive the archive.
void add_zip_entry(zip_t& archive, const std::string& name, std::string_view bytes) {
  constexpr uint16_t first_of_january_1980 = 1 << 5 | 1;
  const ZipSource source = zip_source_of(bytes);
  const int64_t index = zip_file_add(&archive, name.c_str(), source.get(), ZIP_FL_ENC_GUESS);
  if (index < 0) fail("cannot store '{}': {}", name, zip_strerror(&archive));
  zip_source_keep(source.get());
  zip_set_file_compression(&archive, index, ZIP_CM_STORE, 0);
  zip_file_set_dostime(&archive, index, 0, first_of_january_1980, 0);
}

}  // namespace

NamedTensors decode_npz(std::string_view bytes) {
  if (bytes.starts_with("\x93NUMPY")) {
    throw Error("this is one .npy array, not a .npz archive of named arrays",
                "save it with numpy.savez; graft run also takes --feed NAME=FILE.npy");
  }
  if (!bytes.starts_with("PK")) fail("{}", bytes.empty() ? "the file is empty" : "this is no .npz archive");
  const ZipSource source = zip_source_of(bytes);
  const ZipArchive archive = open_zip(source, ZIP_RDONLY);
  NamedTensors tensors;
  for (const zip_stat_t& entry : list_zip(*archive, bytes.size())) {
    std::string_view name = entry.name;
    if (name.ends_with('/')) continue;
    if (name.ends_with(".npy")) name.remove_suffix(4);
    in_context(fmt::format("array '{}'", name), [&] {
      if (!tensors.emplace(name, decode_npy(inflate_entry(*archive, entry))).second)
        fail("it is there twice");
    });
  }
  return tensors;
}

NamedTensors read_npz(const std::filesystem::path& path) {
  const FileContent content = read_file(path);
  return in_context(path.string(), [&] { return decode_npz(content.bytes); });
}

void write_npz(const std::filesystem::path& path, const NamedTensors& tensors) {
  // libzip writes nothing for an archive without entries.
  if (tensors.empty()) return write_file(path, std::string("PK\5\6").append(18, '\0'));
  const ZipSource memory = zip_source_of({});
  std::deque<std::string> arrays;
  ZipArchive archive = open_zip(memory, ZIP_TRUNCATE);
  for (const auto& [name, tensor] : tensors) {
    add_zip_entry(*archive, name + ".npy", arrays.emplace_back(encode_npy(tensor)));
  }
  if (zip_close(archive.get()) != 0) fail("cannot write {}: {}", path.string(), zip_strerror(archive.get()));
  [[maybe_unused]] const zip_t* closed = archive.release();

  AtomicFile file(path);
  ZipBuffer buffer;
  if (zip_source_open(memory.get()) != 0) throw std::bad_alloc();
  while (const int64_t count = zip_source_read(memory.get(), buffer.data(), buffer.size())) {
    if (count < 0) throw std::bad_alloc();
    file.write({buffer.data(), static_cast<size_t>(count)});
  }
  file.commit();
}

}  // namespace graft
