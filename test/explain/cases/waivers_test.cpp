#include "explain/cases/waivers.hpp"

#include <gmock/gmock.h>

namespace kapbench::explain {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

TEST(Waivers, HaveALimitOrNone) {
  const Waivers found = find_waivers({"a;  // kapbench: allow waste", "b;  //kapbench:allow waste 2.5x",
                                      "/* kapbench: allow waste 4: 8 bytes apart */ c;",
                                      "d;  // a gather. kapbench: allow waste: the ids are random"});
  ASSERT_THAT(found.valid, ElementsAre(Key(1), Key(2), Key(3), Key(4)));
  EXPECT_EQ(found.valid.at(1).limit, std::nullopt);
  EXPECT_EQ(found.valid.at(2).limit, 2.5);
  EXPECT_EQ(found.valid.at(3).limit, 4);
  EXPECT_EQ(found.valid.at(4).limit, std::nullopt);
  EXPECT_THAT(found.mistakes, IsEmpty());
}

TEST(Waivers, ThatAreMisspeltOrAloneAreMistakes) {
  for (const char* line :
       {"a;  // kapbench: alow waste", "a;  // kapbnch: allow waste", "a;  // kapbench allow waste",
        "a;  // KAPBENCH: ALLOW WASTE", "a;  // kapbench: allow-waste", "a;  // kapbench: allow wastes",
        "a;  // kapbench: allow waste: 4", "a;  // kapbench: allow waste 0.5",
        "a;  // kapbench: allow waste 4,5", "a;  // kapbench: allow waste inf",
        "a;  // kapbench: allow waste nan", "  // kapbench: allow waste"}) {
    const Waivers found = find_waivers({line});
    EXPECT_THAT(found.valid, IsEmpty()) << line;
    EXPECT_THAT(found.mistakes, ElementsAre(Key(1))) << line;
  }
}

TEST(Waivers, AreOnlyInComments) {
  const Waivers found = find_waivers(
      {R"(puts("\" // kapbench: allow waste");)", "a;  // see kapbench's manual", "auto text = R\"x(",
       ")\" a; // kapbench: allow waste", ")x\";", "f('\"', 1'000);  // kapbench: allow waste", "/* first",
       "   kapbench: allow waste */ b;"});
  EXPECT_THAT(found.valid, ElementsAre(Key(6), Key(8)));
  EXPECT_THAT(found.mistakes, IsEmpty());
}

}  // namespace
}  // namespace kapbench::explain
