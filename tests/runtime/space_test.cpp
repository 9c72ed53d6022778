#include "runtime/core/space.hpp"

#include "support/support.hpp"

namespace tilewright::test {
namespace {

using testing::ElementsAre;

Space small_products() {
  return {"v", {{"x", {4, 2, 1}}, {"y", {4, 1}}}, [](const Config& config) {
            return config["x"] * config["y"] <= 8;
          }};
}

std::vector<std::string> texts(const std::vector<Config>& configs) {
  std::vector<std::string> result(configs.size());
  std::ranges::transform(configs, result.begin(), format_values);
  return result;
}

TEST(Space, ListsWhatMeetsTheConstraintWithTheMostPromisingFirst) {
  EXPECT_THAT(texts(small_products().configs()),
              ElementsAre("x=4,y=1", "x=2,y=4", "x=2,y=1", "x=1,y=4", "x=1,y=1"));
  EXPECT_EQ(small_products().default_config(), (Config{"v", {{"x", 4}, {"y", 1}}}));
}

TEST(Space, AdmitsUnlistedValuesButNoOtherParameters) {
  const Space space = small_products();
  EXPECT_TRUE(space.admits({"v", {{"x", 7}, {"y", 1}}}));
  EXPECT_FALSE(space.admits({"v", {{"x", 7}, {"y", 2}}}));
  EXPECT_FALSE(space.admits({"v", {{"x", 1}, {"z", 1}}}));
  EXPECT_FALSE(space.admits({"v", {{"x", 1}, {"y", 1}, {"z", 1}}}));
  EXPECT_FALSE(space.admits({"w", {{"x", 1}, {"y", 1}}}));
}

TEST(Space, AnEnormousOneIsRefusedBeforeItIsListed) {
  Space space = small_products();
  for (Parameter& parameter : space.parameters) parameter.values.resize(100'000);
  EXPECT_THAT(refusal([&] { space.configs(); }), HasSubstr("10000000000 combinations"));
}

TEST(Selection, ReplacesValuesAndDropsRepeats) {
  Selection selection;
  selection.set("x=3, 8,3,y = 1");
  EXPECT_THAT(texts(select({small_products()}, selection, "CPU").at(0).configs()),
              ElementsAre("x=3,y=1", "x=8,y=1"));
}

TEST(Selection, LeavesOutAVariantThatHasNoneOfItsParametersUnlessNamed) {
  const Space other = {"other", {{"z", {1}}}, [](const Config&) { return true; }};
  EXPECT_EQ(select({small_products(), other}, {{}, {{"x", {1}}}}, "CPU").back().variant, "v");
  EXPECT_EQ(select({small_products(), other}, {{"v", "other"}, {{"x", {1}}}}, "CPU").size(), 2U);
}

TEST(Selection, NamesWhatExistsWhenAskedForWhatDoesNot) {
  EXPECT_THAT(refusal([] { select({small_products()}, {{"w"}}, "CPU"); }),
              HasSubstr("on CPU: use v"));
  EXPECT_THAT(refusal([] {
                select({small_products()}, {{}, {{"z", {1}}}}, "CPU");
              }),
              HasSubstr("use x, y"));
  EXPECT_THAT(refusal([] { Selection().set("32"); }), HasSubstr("tile=32"));
}

}  // namespace
}  // namespace tilewright::test
