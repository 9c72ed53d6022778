#include "runtime/streaming/streamer.hpp"

#include <algorithm>

#include "io/stopwatch.hpp"
#include "runtime/streaming/cost_model.hpp"

namespace tilewright {

Streamer::Streamer(const Plan& plan, std::byte* memory, LaunchStep launch, Device& device,
                   const Options& options)
    : plan_(plan),
      pins_(options.pins),
      meter_(device),
      transport_(plan, options.access, device, meter_),
      pipeline_(plan, memory, std::move(launch), device, meter_) {
  if (options.gathers) transport_.gather_short_rows();
}

double Streamer::predict_seconds(const Arguments& arguments) {
  if (!pins_) run(arguments, 1);  // The first step makes the staging buffers.
  const double launches = plan_.work_in(arguments) / plan_.work_in(plan_.tile_shapes());
  const Stopwatch wall;
  run(arguments, static_cast<Index>(std::clamp(launches / 16, 6.0, 48.0)));
  return tilewright::predict_seconds(plan_, plan_.work_in(arguments), {loads_, wall.seconds()});
}

Timeline Streamer::trace(const Arguments& arguments) {
  constexpr Index launches = 96;
  constexpr std::size_t steps = 320;
  run(arguments, Index{2} * plan_.streams());  // First uses make buffers and events.
  run(arguments, launches, steps);
  return meter_.timeline();
}

void Streamer::run(const Arguments& arguments, Index most_launches, std::size_t traced_steps) {
  meter_.start(traced_steps);
  try {
    if (pins_) transport_.pin(arguments);
    pipeline_.run(arguments, transport_, most_launches);
  } catch (...) {
    transport_.unpin();
    throw;
  }
  transport_.unpin();
  loads_ = meter_.read();
}

}  // namespace tilewright
