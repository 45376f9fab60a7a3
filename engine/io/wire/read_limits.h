#pragma once

#include <cstdint>

/// Bounds on what a file may ask of the readers.
namespace graft::limits {

/// Protocol buffers' own bound on one message.
constexpr int64_t message_bytes = INT32_MAX;
/// Messages inside messages, in text. The binary parser has the same bound.
constexpr int text_nesting = 100;
/// Arrays in one .npz.
constexpr int64_t zip_entries = 65'535;
/// What the compressed arrays of one .npz may inflate to.
constexpr int64_t inflated_bytes = int64_t{1} << 30;
/// A checkpoint's index, once its blocks are inflated and its keys spelled out.
constexpr int64_t index_bytes = int64_t{256} << 20;
/// Nodes that a restore op runs, counting a function's once for each call.
constexpr int64_t restore_nodes = 5'000'000;

}  // namespace graft::limits
