#pragma once

#include <memory>
#include <set>

#include "device/device.hpp"

namespace tilewright::test {

enum class Fault {
  allocation,
  copy,
  launch,
  kernel,  ///< One that fails while it runs. For the CPU alone.
  event,
};

/// What a FaultyDevice is to do, and what it saw.
struct FaultPlan {
  Fault fault = Fault::allocation;
  long countdown = -1;                        ///< That many more go well, and then one fails.
  std::size_t largest_allocation = SIZE_MAX;  ///< Of device memory.

  bool struck = false;
  int live_allocations = 0;
  int freed_while_busy = 0;
  std::set<const Stream*> busy{};  ///< Those with work that nobody has waited for.

  bool strikes(Fault kind);
};

/// A real device, some of whose calls fail.
std::unique_ptr<Device> open_faulty(int index, FaultPlan& plan);

}  // namespace tilewright::test
