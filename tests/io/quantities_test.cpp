#include "io/quantities.hpp"

#include "support/support.hpp"

namespace tilewright::test {
namespace {

TEST(Quantities, SizesAreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_bytes("2GB"), 2'000'000'000U);
  EXPECT_EQ(parse_bytes("2 GiB"), 2'147'483'648U);
  EXPECT_EQ(parse_bytes("512m"), 536'870'912U);
  EXPECT_EQ(parse_bytes(" 1.5kib "), 1536U);
  EXPECT_EQ(parse_bytes("4.1MB"), 4'100'000U);
  EXPECT_EQ(parse_bytes("20000"), 20'000U);
}

TEST(Quantities, WhatIsNoSizeIsRefusedWithAnExample) {
  for (const char* text :
       {"", "0", "-1GB", "MiB", "1 parsec", "nan", "inf", "1e30", "0.1", "1GB2"}) {
    EXPECT_THAT(refusal([&] { parse_bytes(text); }), HasSubstr("256MiB")) << text;
  }
}

TEST(Quantities, ShapesTakeAnyUsualSeparator) {
  for (const char* text :
       {"20000x300", "20000X300", "20000,300", "20000 x 300", "20000×300", "20000*300"}) {
    EXPECT_EQ(parse_shape(text), (Shape{20000, 300})) << text;
  }
  EXPECT_EQ(parse_shape("5000000000"), Shape{5'000'000'000});
}

TEST(Quantities, MalformedShapesAreRefused) {
  for (const char* text :
       {"", "x", "12x", "12xx3", "-4x4", "1.5x2", "big", "20,000", "99999999999999999999"}) {
    EXPECT_THAT(refusal([&] { parse_shape(text); }), HasSubstr("is not a shape")) << text;
  }
}

TEST(Quantities, TimesTakeUnits) {
  EXPECT_EQ(parse_seconds("90"), 90);
  EXPECT_EQ(parse_seconds("2 min"), 120);
  EXPECT_EQ(parse_seconds("500ms"), 0.5);
  EXPECT_THAT(refusal([] { parse_seconds("soon"); }), HasSubstr("60s"));
}

TEST(Quantities, AnExactSizeLosesNothing) {
  EXPECT_EQ(exact_bytes(268'435'456), "256MiB");
  EXPECT_EQ(exact_bytes(1'572'864), "1536KiB");
  EXPECT_EQ(exact_bytes(1000), "1000B");
  EXPECT_EQ(format_bytes(1'572'864), "1.5 MiB");
  EXPECT_EQ(format_bytes(1'047'552), "1023 KiB");
}

}  // namespace
}  // namespace tilewright::test
