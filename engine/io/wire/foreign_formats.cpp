#include "engine/io/wire/foreign_formats.h"

#include "engine/base/error.h"
#include "engine/io/wire/wire.h"

namespace graft {
namespace {

constexpr std::string_view keras_hint = "export it first: keras.models.load_model(FILE).export(DIRECTORY)";

[[noreturn]] void refuse_as(std::string_view format, std::string_view hint = {}) {
  throw Error(fmt::format("this is {}, not a TensorFlow graph", format), std::string(hint));
}

/// Like a SavedModel, it starts with a version; but a SavedModel has no field past the second.
bool is_onnx(std::string_view bytes) {
  constexpr int graph_field = 7;
  constexpr int opset_field = 8;
  if (bytes.size() < 2 || bytes[0] != '\x08') return false;
  try {
    const WireField file{bytes};
    return file.find(graph_field) || file.find(opset_field);
  } catch (const Error&) {
    constexpr char oldest_version_in_use = 3;
    constexpr char far_future_version = 20;
    return bytes[1] >= oldest_version_in_use && bytes[1] < far_future_version;
  }
}

[[noreturn]] void refuse_zip(std::string_view bytes) {
  // The entries' names are listed at the end.
  const std::string_view names = bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 1 << 20));
  const auto lists = [&](std::string_view name) { return names.find(name) != std::string_view::npos; };
  if (lists("saved_model.pb")) refuse_as("a zip archive", "unpack it first");
  if (lists("config.json") || lists("model.weights.h5")) refuse_as("a .keras archive", keras_hint);
  if (lists("data.pkl")) refuse_as("a PyTorch model");
  if (lists(".npy")) refuse_as("a NumPy .npz archive");
  refuse_as("a zip archive, such as a .keras file", "unpack or export it first");
}

}  // namespace

void refuse_lfs_pointer(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) {
    throw Error("this is a Git LFS pointer, not the file that it stands for", "run 'git lfs pull'");
  }
}

void refuse_chunked_saved_model() {
  throw Error("this is a chunked SavedModel (saved_model.cpb), which graft does not read",
              "export it again without experimental_image_format");
}

void refuse_foreign_format(std::string_view bytes) {
  refuse_lfs_pointer(bytes);
  if (bytes.starts_with("\x83\xAF\x70\xD1\x0D\x88\x4A\x3F")) refuse_chunked_saved_model();
  if (bytes.starts_with("\x89HDF")) refuse_as("an HDF5 file, such as Keras's .h5", keras_hint);
  if (bytes.starts_with("PK\3\4")) refuse_zip(bytes);
  if (bytes.starts_with("\x1F\x8B")) refuse_as("a gzip archive", "unpack it first");
  if (bytes.starts_with("\x93NUMPY")) refuse_as("a NumPy array");
  if (bytes.starts_with('{')) refuse_as("JSON");
  if (bytes.size() >= 8 && bytes[0] != '\n' && bytes.substr(4, 4) == "TFL3") {
    refuse_as("a TFLite model", "give graft the SavedModel that it was converted from");
  }
  if (is_onnx(bytes)) refuse_as("an ONNX model");
}

}  // namespace graft
