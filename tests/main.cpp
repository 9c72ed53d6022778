#include <gtest/gtest.h>

#include "tuner/toy_operation.hpp"
#include "tuner/worker.hpp"

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "toy-worker") {
    const tilewright::test::ToyOperation toy;
    tilewright::serve_requests({&toy});
    return 0;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
