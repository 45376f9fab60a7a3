#include "engine/io/wire/text_proto.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <limits>

#include "engine/base/error.h"
#include "engine/io/wire/protobuf_versions.h"
#include "engine/io/wire/read_limits.h"
#include "proto/saved_model.pb.h"

namespace graft {
namespace {

namespace protobuf = google::protobuf;

/// Keeps the first problem. An unknown field is one, except inside a message that graft skips.
class FirstTextProblem : public ProtobufErrorCollector {
 public:
  void RecordError(int line, int column, ProtobufText message) override {
    if (!text.empty()) return;
    constexpr std::string_view package = "graft.pb.";
    text = std::string(message);
    if (const size_t at = text.find(package); at != std::string::npos) text.erase(at, package.size());
    line_index = std::max(line, 0);
    column_index = column;
  }
  void RecordWarning(int line, int column, ProtobufText message) override {
    if (message.find("\"graft.pb.Skipped\"") == std::string::npos) RecordError(line, column, message);
  }

  std::string text;
  int line_index = 0;
  int column_index = 0;
};

/// Our messages are in another package than the one that an Any names.
class AssetTypeFinder : public protobuf::TextFormat::Finder {
 public:
  const protobuf::Descriptor* FindAnyType(const protobuf::Message& /*message*/, const std::string& /*prefix*/,
                                          const std::string& name) const override {
    return name == "tensorflow.AssetFileDef" ? pb::AssetFileDef::descriptor() : pb::Skipped::descriptor();
  }
};

int64_t line_at(std::string_view text, size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

[[noreturn]] void fail_too_large(std::string_view text, size_t field_offset) {
  fail("line {}: one field is over protocol buffers' limit of 2 GiB", line_at(text, field_offset));
}

size_t closing_quote(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != text[opening] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at;
}

/// Where a run of whole top-level fields ends. Parsing run by run keeps a large graph's messages, which
/// take many times the room of their bytes, from all being in memory at once.
size_t end_of_batch(std::string_view text, size_t start) {
  constexpr size_t batch_bytes = 1 << 16;
  int depth = 0;
  bool after_field = false;
  for (size_t at = start; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\n' && after_field && at - start >= batch_bytes) {
      const size_t next = text.find_first_not_of(" \t\r\n", at);
      if (next != std::string_view::npos && std::isalpha(static_cast<uint8_t>(text[next])) != 0)
        return at + 1;
    }
    switch (letter) {
      case '#': at = std::min(text.find('\n', at), text.size()) - 1; continue;
      case ' ':
      case '\r':
      case '\n': continue;
      case '"':
      case '\'': at = closing_quote(text, at); break;
      case '{':
      case '<':
      case '[': ++depth; break;
      case '}':
      case '>':
      case ']': --depth; break;
      default: break;
    }
    after_field = depth == 0 && letter == '}';
    if (depth > limits::text_nesting) {
      fail("line {}: nested deeper than the limit of {} levels", line_at(text, at), limits::text_nesting);
    }
  }
  if (depth > 0) return std::string_view::npos;
  return text.size();
}

template <typename Real, typename Bits>
bool is_unusual_nan(Real value) {
  return std::isnan(value) &&
         std::bit_cast<Bits>(value) != std::bit_cast<Bits>(std::numeric_limits<Real>::quiet_NaN());
}

/// Text has one spelling for all NaNs.
class NanWatcher : public protobuf::TextFormat::FastFieldValuePrinter {
 public:
  explicit NanWatcher(std::set<std::string>& losses) : losses_(losses) {}

  void PrintFloat(float value, protobuf::TextFormat::BaseTextGenerator* out) const override {
    if (is_unusual_nan<float, uint32_t>(value)) losses_.emplace(loss);
    FastFieldValuePrinter::PrintFloat(value, out);
  }
  void PrintDouble(double value, protobuf::TextFormat::BaseTextGenerator* out) const override {
    if (is_unusual_nan<double, uint64_t>(value)) losses_.emplace(loss);
    FastFieldValuePrinter::PrintDouble(value, out);
  }

 private:
  static constexpr std::string_view loss = "the sign and payload of a NaN";
  std::set<std::string>& losses_;
};

void note_unknown_fields(const WireField& message, const protobuf::Descriptor& type,
                         std::set<std::string>& losses) {
  for (const WireField& field : WireFields(message)) {
    const protobuf::FieldDescriptor* known = type.FindFieldByNumber(field.number);
    if (known == nullptr) {
      losses.insert(fmt::format("unknown field {} of {}", field.number, type.name()));
    } else if (known->message_type() != nullptr && field.type == WireField::Type::bytes) {
      note_unknown_fields(field, *known->message_type(), losses);
    }
  }
}

}  // namespace

std::string_view first_field_name(std::string_view text) {
  while (!text.empty() && (text[0] == '#' || std::isspace(static_cast<uint8_t>(text[0])) != 0)) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find('\n'), text.size()) : 1);
  }
  return text.substr(0, text.find_first_of(" \t\r\n:{<#"));
}

std::string binary_from_text(std::string_view text, protobuf::Message& scratch) {
  const ProtobufLogSilencer silencer;
  const AssetTypeFinder finder;
  FirstTextProblem problem;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&problem);
  parser.SetFinder(&finder);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(2 * limits::text_nesting);
  std::string binary;
  for (size_t start = 0; start < text.size();) {
    const size_t end = end_of_batch(text, start);
    const std::string_view batch = text.substr(start, end - start);
    if (std::ssize(batch) > limits::message_bytes) fail_too_large(text, start);
    protobuf::io::ArrayInputStream stream(batch.data(), static_cast<int>(batch.size()));
    if (!parser.Parse(&stream, &scratch) || !problem.text.empty()) {
      throw Error(fmt::format("line {}, column {}: {}", line_at(text, start) + problem.line_index,
                              problem.column_index + 1, problem.text),
                  end == std::string_view::npos ? "a bracket is never closed: is the file truncated?" : "");
    }
    if (!scratch.AppendToString(&binary)) fail_too_large(text, start);
    start = end;
  }
  return binary;
}

std::set<std::string> print_graph_def(std::string_view binary, const ByteSink& sink) {
  std::set<std::string> losses;
  protobuf::TextFormat::Printer printer;
  // TensorFlow's parser rejects fields that are printed by number.
  printer.SetHideUnknownFields(true);
  printer.SetDefaultFieldValuePrinter(new NanWatcher(losses));
  pb::GraphDef part;
  std::string text;
  const auto print = [&](const WireField& fields) {
    fields.parse_into(part);
    note_unknown_fields(fields, *pb::GraphDef::descriptor(), losses);
    if (!printer.PrintToString(part, &text)) fail("cannot print the graph as text");
    sink(text);
  };
  // The other fields may come in parts, which text may not.
  std::string others;
  for (const WireField& field : WireFields({binary})) {
    if (field.is(pb::GraphDef::kNodeFieldNumber)) {
      print({field.encoded, field.offset});
    } else {
      others += field.encoded;
    }
  }
  print({others});
  return losses;
}

}  // namespace graft
