// Times and tunes host code as it stands: here, an upload that is cut into chunks on two streams.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <numeric>
#include <tilewright/tilewright.hpp>

int main() try {
  constexpr std::int64_t count = 1 << 24;
  void* host = nullptr;
  void* device = nullptr;
  std::array<cudaStream_t, 2> lanes{};
  if (cudaMallocHost(&host, count * sizeof(int)) != cudaSuccess ||
      cudaMalloc(&device, count * sizeof(int)) != cudaSuccess) {
    std::cerr << "this example needs an NVIDIA GPU\n";
    return 2;
  }
  for (cudaStream_t& lane : lanes) cudaStreamCreateWithFlags(&lane, cudaStreamNonBlocking);
  auto* const from = static_cast<int*>(host);
  auto* const to = static_cast<int*>(device);
  std::iota(from, from + count, 0);

  const auto upload = [&](cudaStream_t /*stream*/, const tilewright::Parameters& parameters) {
    const std::int64_t chunk = parameters.at("chunk");
    for (std::int64_t at = 0; at < count; at += chunk) {
      cudaMemcpyAsync(to + at, from + at, std::min(chunk, count - at) * sizeof(int),
                      cudaMemcpyHostToDevice, lanes.at(at / chunk % parameters.at("lanes")));
    }
  };
  const tilewright::CallableSpec spec = {
      .name = "upload",
      .problem_size = {count},
      .parameters = {{"chunk", {1 << 16, 1 << 18, 1 << 20, 1 << 22}}, {"lanes", {1, 2}}},
      .run = upload,
      .buffers = {tilewright::buffer::output(to, count)}};

  tilewright::Context context;
  const auto show = [&](const char* when) {
    const tilewright::Parameters chosen = tilewright::tuned_parameters(context, spec);
    const tilewright::Measurement time =
        tilewright::measure(context, [&](cudaStream_t stream) { upload(stream, chosen); });
    std::cout << when << ": chunk=" << chosen.at("chunk") << ",lanes=" << chosen.at("lanes")
              << " takes " << time.median_ms << " ms\n";
  };
  show("before");
  tilewright::tune(context, spec);
  show("after");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
