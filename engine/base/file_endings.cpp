#include "engine/base/file_endings.h"

#include <algorithm>

#include "engine/base/text.h"

namespace graft {

std::string lowercase_ending(const std::filesystem::path& path) {
  return lowercase(path.extension().string());
}

std::optional<Diagnostic> misleading_ending(const std::filesystem::path& path, std::string_view written,
                                            std::string hint) {
  constexpr std::string_view file_endings =
      ".pb .pbtxt .pbtext .prototxt .textproto .txtpb .proto .graphdef .meta .ckpt .index .tfrecord "
      ".tflite .lite .onnx .ort .h5 .hdf5 .keras .pt .pth .safetensors .gguf .mlmodel .mlir .uff .trt "
      ".npy .npz .pkl .pickle .mat .bin .csv .tsv .json .yaml .yml .toml .xml .txt .md .html .py "
      ".dot .gv .svg .png .jpg .jpeg .pdf .zip .tar .gz .tgz .bz2 .xz .zst";
  const std::string ending = lowercase_ending(path);
  if (std::ranges::count(split(file_endings, ' '), ending) == 0) return std::nullopt;
  return Diagnostic{.message = fmt::format("{} is named like a {} file, but graft writes {} there",
                                           path.string(), ending, written),
                    .hint = std::move(hint),
                    .severity = Diagnostic::Severity::warning};
}

}  // namespace graft
