#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engine/io/wire/wire.h"

namespace google::protobuf {
class Message;
}

namespace graft {

/// The first word that is not in a comment.
std::string_view first_field_name(std::string_view text);

/// The binary form of a text message of the type of `scratch`. Errors name the line and column.
std::string binary_from_text(std::string_view text, google::protobuf::Message& scratch);

/// Prints a binary GraphDef. Returns what text cannot hold, such as "unknown field 99 of NodeDef".
std::set<std::string> print_graph_def(std::string_view binary, const ByteSink& sink);

}  // namespace graft
