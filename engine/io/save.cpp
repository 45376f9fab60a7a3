#include "engine/io/save.h"

#include <algorithm>
#include <cctype>

#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/hash.h"
#include "engine/io/graph_def.h"
#include "engine/io/model_file.h"
#include "engine/io/text_proto.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

void emit_graph(const Model& model, Format format, const ByteSink& sink) {
  if (format == Format::binary_graph) {
    encode_graph_def(model).emit(sink);
  } else {
    const std::string binary = encode_graph_def(model).flattened();
    print_graph_def(binary, sink);
  }
}

}  // namespace

Format parse_format(std::string_view name) {
  if (name == "pb") return Format::binary_graph;
  if (name == "pbtxt") return Format::text_graph;
  if (name == "saved_model") return Format::saved_model;
  fail("unknown format '{}': it is one of pb, pbtxt and saved_model", name);
}

Format format_of(const fs::path& path) {
  std::string ending = path.extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (ending == ".pb") return Format::binary_graph;
  return ending == ".pbtxt" || path == "-" ? Format::text_graph : Format::saved_model;
}

void save_model(const Model& model, const fs::path& path, Format format) {
  if (format == Format::saved_model) unsupported("only a GraphDef can be written");
  AtomicFile file(path);
  emit_graph(model, format, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

std::string saved_digest(const Model& model, Format format) {
  Sha256 digest;
  emit_graph(model, format, [&](std::string_view bytes) { digest.update(bytes); });
  return digest.hex();
}

std::string source_digest(const Model& model) {
  Sha256 digest;
  for (const fs::path& path : model.files) digest.update(read_repeatably(path).bytes);
  return digest.hex();
}

}  // namespace graft
