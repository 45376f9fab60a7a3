#include "engine/interpreter/kernels/structural/wav.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/interpreter/kernels/structural/partial.h"
#include "engine/interpreter/kernels/structural/table.h"
#include "engine/tensor/convert.h"

// WAV files of 16-bit PCM, the one kind that TensorFlow reads and writes.

namespace graft::structural {
namespace {

constexpr float pcm_full_scale = 32768;
constexpr int pcm_format_code = 1;

class WavReader {
 public:
  explicit WavReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }

  std::string_view take(size_t count) {
    if (count > rest_.size()) fail("the WAV file is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  /// Unlike `take`, it may run into the end.
  void skip(size_t count) { take(std::min(count, rest_.size())); }

  /// Unsigned, with the least significant byte first.
  int64_t number(size_t width) {
    int64_t value = 0;
    const std::string_view bytes = take(width);
    for (size_t i = width; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
    return value;
  }

 private:
  std::string_view rest_;
};

struct WavFormat {
  int64_t channels;
  int64_t sample_rate;

  int64_t frame_bytes() const { return 2 * channels; }
};

void skip_to_wav_format(WavReader& reader) {
  constexpr std::array<std::string_view, 8> tolerated{"JUNK", "axml", "bext", "iXML",
                                                      "levl", "link", "mext", "qlty"};
  const std::string_view container = reader.take(4);
  reader.take(4);  // The file's length, which TensorFlow does not check.
  if (container != "RIFF" || reader.take(4) != "WAVE") fail("the input is not a WAV file");
  for (std::string_view chunk = reader.take(4); chunk != "fmt "; chunk = reader.take(4)) {
    if (std::ranges::count(tolerated, chunk) == 0)
      fail("chunk {} comes before the format", quoted_text(chunk));
    reader.take(reader.number(4));
  }
}

WavFormat read_wav_format(WavReader& reader) {
  const int64_t length = reader.number(4);
  const int64_t code = reader.number(2);
  const WavFormat format{.channels = reader.number(2), .sample_rate = reader.number(4)};
  const int64_t second_bytes = reader.number(4);
  const int64_t frame_bytes = reader.number(2);
  if ((length != 16 && length != 18) || code != pcm_format_code || reader.number(2) != 16) {
    fail("the WAV file does not hold 16-bit PCM");
  }
  if (format.channels == 0) fail("the WAV file has no channels");
  if (frame_bytes != format.frame_bytes() || second_bytes != frame_bytes * format.sample_rate) {
    fail("the sizes in the WAV file's format contradict each other");
  }
  reader.skip(length - 16);
  return format;
}

std::string_view read_wav_frames(WavReader& reader, const WavFormat& format) {
  std::optional<std::string_view> frames;
  while (!reader.at_end()) {
    const bool is_data = reader.take(4) == "data";
    const int64_t length = reader.number(4);
    if (length > INT32_MAX) fail("a chunk of the WAV file is over 2 GiB");
    if (is_data && frames) fail("the WAV file has two data chunks");
    if (is_data) {
      frames = reader.take(length - length % format.frame_bytes());
    } else {
      reader.skip(length);
    }
  }
  if (!frames) fail("the WAV file has no data chunk");
  return *frames;
}

Dims desired_audio_dims(const Node& node) {
  Dims dims{node.attr("desired_samples").integer(), node.attr("desired_channels").integer()};
  if (std::min(dims[0], dims[1]) < unknown_dim)
    fail("desired_samples and desired_channels must be -1 or more");
  return dims;
}

Shapes decode_wav_rule(const ShapeCall& call) {
  expect_rank(call.shape(0), 0, "contents");
  return {desired_audio_dims(call.node), Shape::scalar()};
}

/// Audio that is too short ends in silence, and the last channel stands in for missing ones.
Tensors decode_wav(const KernelCall& call) {
  WavReader file(call.input(0).item<std::string>());
  skip_to_wav_format(file);
  const WavFormat format = read_wav_format(file);
  const std::string_view frames = read_wav_frames(file, format);
  const int64_t stored = std::ssize(frames) / format.frame_bytes();
  Dims dims = desired_audio_dims(call.node);
  if (dims[0] == unknown_dim) dims[0] = stored;
  if (dims[1] == unknown_dim) dims[1] = format.channels;
  Tensor audio = Tensor::zeros(DType::float32, dims);
  float* next = audio.mutable_values<float>().data();
  for (int64_t frame = 0; frame < std::min(stored, dims[0]); ++frame) {
    for (int64_t channel = 0; channel < dims[1]; ++channel) {
      WavReader sample(
          frames.substr(frame * format.frame_bytes() + 2 * std::min(channel, format.channels - 1)));
      *next++ = static_cast<float>(static_cast<int16_t>(sample.number(2))) / pcm_full_scale;
    }
  }
  return {audio, Tensor::scalar(static_cast<int32_t>(format.sample_rate))};
}

std::string little_endian(int64_t value, int width) {
  std::string bytes;
  for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

std::string wav_header(const WavFormat& format, int64_t data_bytes) {
  const std::string chunks = "WAVEfmt " + little_endian(16, 4) + little_endian(pcm_format_code, 2) +
                             little_endian(format.channels, 2) + little_endian(format.sample_rate, 4) +
                             little_endian(format.sample_rate * format.frame_bytes(), 4) +
                             little_endian(format.frame_bytes(), 2) + little_endian(16, 2) + "data" +
                             little_endian(data_bytes, 4);
  if (data_bytes + std::ssize(chunks) + 8 > UINT32_MAX) fail("the audio is too long for a WAV file");
  return "RIFF" + little_endian(std::ssize(chunks) + data_bytes, 4) + chunks;
}

Shape encode_wav_rule(const ShapeCall& call) {
  const int64_t channels = with_rank(call.shape(0), 2, "audio")[1];
  if (channels == 0 || channels > UINT16_MAX) fail("a WAV file cannot have {} channels", channels);
  if (known_scalar(call.input(1), "sample_rate").value_or(1) <= 0) fail("sample_rate must be positive");
  return Shape::scalar();
}

Tensor encode_wav(const KernelCall& call, const Dims& /*result*/) {
  return Tensor::scalar(wav_file(call.input(0), to_integer(call.input(1))));
}

}  // namespace

std::string wav_file(const Tensor& audio, int64_t sample_rate) {
  std::string file = wav_header({audio.dim(1), sample_rate}, 2 * audio.size());
  for (const float sample : audio.values<float>()) {
    if (std::isnan(sample)) unsupported("TensorFlow does not define the sample for NaN");
    const float level = std::clamp(std::round(sample * pcm_full_scale), -pcm_full_scale, pcm_full_scale - 1);
    file += little_endian(static_cast<int64_t>(level), 2);
  }
  return file;
}

Kernels wav_kernels() {
  return {
      checked("DecodeWav", decode_wav_rule, decode_wav),
      shaped("EncodeWav", encode_wav_rule, encode_wav),
  };
}

}  // namespace graft::structural
