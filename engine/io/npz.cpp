#include <zip.h>

#include <algorithm>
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

constexpr std::string_view lengths_suffix = ":lengths";

NamedTensors with_text_lengths(const NamedTensors& tensors) {
  NamedTensors all = tensors;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.dtype() != DType::string) continue;
    const auto texts = tensor.values<std::string>();
    if (std::ranges::none_of(texts, [](const std::string& text) { return text.ends_with('\0'); })) continue;
    Tensor lengths = Tensor::uninitialized(DType::int64, tensor.dims());
    std::ranges::transform(texts, lengths.mutable_values<int64_t>().begin(), std::ranges::ssize);
    all.emplace(name + std::string(lengths_suffix), std::move(lengths));
  }
  return all;
}

/// `room` is the size of the stored array, which held the zeros too.
void pad_to_lengths(Tensor& texts, const Tensor& lengths, int64_t room) {
  if (lengths.dtype() != DType::int64 || lengths.dims() != texts.dims())
    fail("its lengths must be int64, and have its shape");
  auto length = lengths.values<int64_t>().begin();
  for (std::string& text : texts.mutable_values<std::string>()) {
    if (*length < std::ssize(text) || *length > room) fail("the length {} does not fit its text", *length);
    room -= *length;
    text.resize(*length++);
  }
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
  std::map<std::string, int64_t> text_bytes;
  for (const zip_stat_t& entry : list_zip(*archive, bytes.size())) {
    std::string_view name = entry.name;
    if (name.ends_with('/')) continue;
    if (name.ends_with(".npy")) name.remove_suffix(4);
    in_context(fmt::format("array '{}'", name), [&] {
      const auto [added, is_new] = tensors.emplace(name, decode_npy(inflate_entry(*archive, entry)));
      if (!is_new) fail("it is there twice");
      if (added->second.dtype() == DType::string) text_bytes.emplace(name, entry.size);
    });
  }
  for (const auto& texts : text_bytes) {
    const auto lengths = tensors.extract(texts.first + std::string(lengths_suffix));
    if (!lengths) continue;
    in_context(fmt::format("array '{}'", texts.first),
               [&] { pad_to_lengths(tensors.at(texts.first), lengths.mapped(), texts.second); });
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
  for (const auto& [name, tensor] : with_text_lengths(tensors)) {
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
