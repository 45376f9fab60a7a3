#include "engine/io/wire/checksum.h"

#include <isa-l/crc.h>

#include <bit>

namespace graft {

Crc32c& Crc32c::update(std::string_view bytes) {
  while (!bytes.empty()) {
    // ISA-L takes the length as an int.
    const std::string_view piece = bytes.substr(0, 1 << 30);
    auto* start = reinterpret_cast<unsigned char*>(const_cast<char*>(piece.data()));
    state_ = crc32_iscsi(start, static_cast<int>(piece.size()), state_);
    bytes.remove_prefix(piece.size());
  }
  return *this;
}

uint32_t Crc32c::masked() const { return std::rotr(~state_, 15) + 0xA282EAD8U; }

}  // namespace graft
