// Prints the median seconds of one warmed-up inference in the interpreter.

#include <algorithm>
#include <chrono>

#include "engine/io/numpy.h"
#include "engine/pipeline.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: time_inference SAVED_MODEL FEEDS.npz\n");
    return 2;
  }
  const graft::Model model = graft::load_model(argv[1]);
  const graft::Signature& signature = model.signatures.at("serving_default");
  graft::Feeds feeds;
  for (const auto& [key, value] : graft::read_npz(argv[2])) feeds[signature.inputs.at(key).tensor] = value;
  std::vector<std::string> fetches;
  fetches.reserve(signature.outputs.size());
  for (const auto& [key, output] : signature.outputs) fetches.push_back(output.tensor);

  graft::Session session(model);
  constexpr int runs = 21;
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    session.run(feeds, fetches);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  fmt::print("{}\n", seconds[runs / 2]);
}
