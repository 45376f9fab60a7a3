#include "engine/io/event_log.h"

#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/standard_streams.h"
#include "engine/io/model/graph_def.h"
#include "engine/io/wire/checksum.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

void write_record(AtomicFile& file, const WireWriter& event) {
  const std::string length = fixed_bytes<uint64_t>(event.size());
  file.write(length + fixed_bytes(masked_crc(length)));
  Crc32c crc;
  event.emit([&](std::string_view bytes) {
    crc.update(bytes);
    file.write(bytes);
  });
  file.write(fixed_bytes(crc.masked()));
}

}  // namespace

std::filesystem::path event_file_in(const std::filesystem::path& directory) {
  // The name has no time or host in it, so that the same model gives the same files.
  return directory / "events.out.tfevents.0000000000.graft";
}

void write_event_log(const Model& model, const std::filesystem::path& directory) {
  if (is_standard_output(directory)) fail("a log directory cannot go to standard output");
  WireWriter version;
  version.add(pb::Event::kFileVersionFieldNumber, "brain.Event:2");
  WireWriter graph;
  graph.add(pb::Event::kGraphDefFieldNumber, encode_graph_def(model));
  std::error_code problem;
  std::filesystem::create_directories(directory, problem);
  if (problem) fail("cannot write {}: {}", directory.string(), problem.message());
  AtomicFile file(event_file_in(directory));
  write_record(file, version);
  write_record(file, graph);
  file.commit();
}

}  // namespace graft
