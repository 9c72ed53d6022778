#include "io/shape_list.hpp"

#include "support/support.hpp"

namespace tilewright::test {
namespace {

using Shapes = std::vector<Shape>;

TEST(ShapeLists, ARangeDoublesOrStepsAndHoldsBothEnds) {
  EXPECT_EQ(parse_shapes("1024..8192", 2), (Shapes{{1024}, {2048}, {4096}, {8192}}));
  EXPECT_EQ(parse_shapes("1000 .. 5000", 2), (Shapes{{1000}, {2000}, {4000}, {5000}}));
  EXPECT_EQ(parse_shapes("100..350+100", 2), (Shapes{{100}, {200}, {300}, {350}}));
  EXPECT_EQ(parse_shapes("7..7", 2), (Shapes{{7}}));
  EXPECT_EQ(parse_shapes("1..9223372036854775807", 1).size(), 64U);
}

TEST(ShapeLists, RangesOnSeveralSidesGiveEveryCombination) {
  EXPECT_EQ(parse_shapes("1..2X5x8..16", 3),
            (Shapes{{1, 5, 8}, {1, 5, 16}, {2, 5, 8}, {2, 5, 16}}));
}

TEST(ShapeLists, AsManyPlainNumbersAsThereAreSidesAreOneShape) {
  EXPECT_EQ(parse_shapes("20000,300", 2), (Shapes{{20000, 300}}));
  EXPECT_EQ(parse_shapes("20000;300", 2), (Shapes{{20000}, {300}}));
  EXPECT_EQ(parse_shapes("10,20,30", 2), (Shapes{{10}, {20}, {30}}));
  EXPECT_EQ(parse_shapes("10,20,30", 3), (Shapes{{10, 20, 30}}));
  EXPECT_EQ(parse_shapes("10x20, 30×40", 2), (Shapes{{10, 20}, {30, 40}}));
  EXPECT_EQ(parse_shapes("5,8..16", 2), (Shapes{{5}, {8}, {16}}));
}

TEST(ShapeLists, WhatIsNoListIsRefused) {
  for (const char* text : {"", "1,,2", "8..4", "0..8", "..8", "8..", "1...8", "1..4..8", "1..8+0",
                           "1..8+1+1", "1,024,000", "1.5", "4k..8k"}) {
    EXPECT_THAT(refusal([&] { parse_shapes(text, 2); }), HasSubstr("is not a")) << text;
  }
}

TEST(ShapeLists, AHugeOneIsRefusedBeforeItIsMade) {
  for (const char* text : {"1..1000000000000+1", "1..999+1x1..999+1x1..999+1", "1..999+1,1..999+1"})
    EXPECT_THAT(refusal([&] { parse_shapes(text, 3); }), HasSubstr("over 1000 shapes")) << text;
}

}  // namespace
}  // namespace tilewright::test
