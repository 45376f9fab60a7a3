#include <limits>
#include <memory>

#include "engine/base/atomic_file.h"
#include "engine/base/overwriting.h"
#include "engine/freeze/steps/inlining.h"
#include "engine/freeze/steps/prune.h"
#include "engine/io/conversion.h"
#include "engine/io/dot.h"
#include "engine/io/event_log.h"
#include "engine/io/model_paths.h"
#include "src/command.h"
#include "src/load_flags.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

constexpr int64_t depth_not_given = std::numeric_limits<int64_t>::min();
constexpr int64_t default_depth = 2;

struct ConvertFlags {
  std::filesystem::path model;
  std::filesystem::path out;
  std::string format;
  std::string around;
  int64_t depth = depth_not_given;
  bool keep_calls = false;
  LoadFlags load;
};

Model load_for_viewing(const ConvertFlags& flags, const std::filesystem::path& written) {
  Model model = flags.load.load(flags.model);
  FileAccesses files{.writes = {{"-o", written}}};
  add_model_reads(files, model, flags.load.options());
  check_overwriting(files);
  if (flags.keep_calls) return model;
  Journal journal(Journal::Detail::counts);
  inline_calls(
      model, [&](const std::string& call) { return call == parse_tensor_name(flags.around).node; }, journal);
  prune_graph(model, model.graph.nodes(), journal);
  return model;
}

void write_dot(const ConvertFlags& flags) {
  const int64_t depth = flags.depth == depth_not_given ? default_depth : flags.depth;
  if (depth < 0) fail("--depth must not be negative");
  check_destination(flags.out, Format::text_graph);
  const Model model = load_for_viewing(flags, flags.out);
  const Graph& graph = model.graph;
  write_file(flags.out, flags.around.empty()
                            ? to_dot(graph)
                            : to_dot(graph, graph.node_named(parse_tensor_name(flags.around).node), depth));
}

ExitCode run_convert(const ConvertFlags& flags) {
  const bool named_as_dot = flags.out.extension() == ".dot" || flags.out.extension() == ".gv";
  const bool is_dot = flags.format == "dot" || (flags.format.empty() && named_as_dot);
  if (!is_dot && !flags.around.empty()) fail("--around needs --format dot");
  if (flags.around.empty()) {
    warn_of_idle_flags({{"--depth", flags.depth != depth_not_given}}, "without --around",
                       "to draw part of the graph, give --format dot --around NODE");
  }
  if (is_dot) {
    write_dot(flags);
  } else if (flags.format == "tensorboard") {
    write_event_log(load_for_viewing(flags, event_file_in(flags.out)), flags.out);
  } else {
    warn_of_idle_flags({{"--keep-calls", flags.keep_calls}}, "in this format, where calls always stay",
                       "it is for --format dot and tensorboard");
    const Format format = flags.format.empty() ? format_of(flags.out) : parse_format(flags.format);
    for (std::string& loss : convert_model(flags.model, flags.load.options(), flags.out, format)) {
      print_warning(std::move(loss));
    }
    const std::optional<Diagnostic> warning = misleading_model_ending(flags.out);
    if (warning && flags.format.empty()) print_diagnostic(*warning);
  }
  return ExitCode::done;
}

Command describe_convert() {
  const auto flags = std::make_shared<ConvertFlags>();
  Command command{
      .name = "convert",
      .summary = "Change a model's file format and nothing else, or draw its graph",
      .example = "graft convert graph.pb -o graph.pbtxt",
      .parameters = {{"MODEL", &flags->model, "A SavedModel, a GraphDef or a MetaGraph", "", true},
                     {"-o,--out", &flags->out, "Ends in .pb, .pbtxt or .dot; or else a SavedModel directory",
                      "PATH", true},
                     {"--format",
                      &flags->format,
                      "Overrides the ending of --out",
                      "FORMAT",
                      false,
                      {"pb", "pbtxt", "saved_model", "tensorboard", "dot"}},
                     {"--around", &flags->around, "For dot: only this node and its neighbours", "NODE"},
                     {"--depth", &flags->depth, "How many edges --around reaches (default: 2)", "N"},
                     {"--keep-calls", &flags->keep_calls,
                      "For tensorboard and dot: do not inline function calls"}},
      .run = [flags] { return run_convert(*flags); }};
  flags->load.add_to(command);
  return command;
}

const Registration convert_registration(describe_convert);

}  // namespace
}  // namespace graft::cli
