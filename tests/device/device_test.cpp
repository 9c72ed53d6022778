#include "device/device.hpp"

#include <array>
#include <future>

#include "device/arena.hpp"
#include "io/quantities.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class Devices : public EachDevice {};
TILEWRIGHT_ON_EACH_DEVICE(Devices);

TEST_P(Devices, AnArenaRefusesToPassItsLimitAndReportsItsPeak) {
  const auto device = open_device(describe_device(GetParam()));
  Arena arena(*device, 1000);
  arena.allocate(600);
  EXPECT_THAT(refusal<OutOfMemory>([&] { arena.allocate(401); }), HasSubstr("limit of 1000"));
  arena.allocate(400);
  EXPECT_EQ(arena.peak_bytes(), 1000U);
}

TEST_P(Devices, AFailedAllocationNamesItsSizeAndDoesNoHarm) {
  const auto device = open_device(describe_device(GetParam()));
  EXPECT_THAT(refusal<OutOfMemory>([&] { device->allocate(gib << 20, Place::device); }),
              HasSubstr("1024 TiB"));
  EXPECT_TRUE(device->allocate(kib, Place::device));
}

TEST_P(Devices, CopiesARectangleWhosePitchIsPastTwoGibibytes) {
  const auto device = open_device(describe_device(GetParam()));
  constexpr std::size_t pitch = 2 * gib + 16;
  const Memory wide = allocate_pageable(pitch + 2);
  const Memory narrow = device->allocate(4, Place::device);
  wide.get()[1] = std::byte{7};
  wide.get()[pitch] = std::byte{9};

  std::array<unsigned char, 4> result{};
  const auto stream = device->create_stream("test");
  stream->copy(
      {.to = narrow.get(), .from = wide.get(), .row_bytes = 2, .rows = 2, .from_pitch = pitch});
  stream->copy({.to = result.data(), .from = narrow.get(), .row_bytes = 4});
  stream->synchronize();
  EXPECT_THAT(result, testing::ElementsAre(0, 7, 9, 0));
}

TEST(CpuStreams, AWaitHoldsWorkBackUntilTheEventIsReached) {
  const auto device = open_device(describe_device(cpu_device));
  const auto first = device->create_stream("first");
  const auto second = device->create_stream("second");
  const auto event = device->create_event();
  std::promise<void> release;
  std::promise<void> second_ran;

  first->call([&] { release.get_future().wait(); });
  first->record(*event);
  second->wait(*event);
  second->call([&] { second_ran.set_value(); });
  const std::future<void> ran = second_ran.get_future();
  EXPECT_EQ(ran.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  release.set_value();
  second->synchronize();
  EXPECT_EQ(ran.wait_for(std::chrono::seconds(0)), std::future_status::ready);
}

TEST(CpuStreams, ATasksExceptionSurfacesOnceInSynchronize) {
  const auto device = open_device(describe_device(cpu_device));
  const auto stream = device->create_stream("test");
  stream->call([] { throw Error("planted"); });
  EXPECT_EQ(refusal<Error>([&] { stream->synchronize(); }), "planted");
  EXPECT_NO_THROW(stream->synchronize());
}

TEST(DeviceInfo, AnOldDriverOrCardIsNamedWithTheLeastThatIsNeeded) {
  EXPECT_THAT(refusal<Error>([] { require_supported_driver(12040, 13000); }),
              testing::AllOf(HasSubstr("CUDA 12.4"), HasSubstr("13.0 or newer")));
  EXPECT_NO_THROW(require_supported_driver(12040, 12080));
  EXPECT_THAT(
      refusal<Error>([] { open_gpu({.index = 0, .name = "Tesla V100", .capability = 70}); }),
      testing::AllOf(HasSubstr("Tesla V100 is sm_70"), HasSubstr("sm_75")));
}

TEST(DeviceInfo, AFolderNameIsPlain) {
  EXPECT_EQ(DeviceInfo{.name = "NVIDIA H200"}.folder_name(), "nvidia-h200");
  EXPECT_EQ(DeviceInfo{.name = "../Xeon(R) (16 threads)"}.folder_name(), "xeon-r-16-threads");
}

}  // namespace
}  // namespace tilewright::test
