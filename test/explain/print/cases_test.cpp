#include "explain/print/cases.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "explain/explain.hpp"

namespace kapbench::explain {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class PrintedCase : public testing::Test {
 protected:
  PrintedCase() {
    kernel().has_counts = true;
    kernel().timing = {100e-6, {{"latency", 90e-6}, {"memory", 30e-6}, {"issue", 6e-6}, {"atomics", 0}}};
    kernel().counters = {{"memory_read_bytes", 20e6}, {"memory_written_bytes", 10e6}};
    kernel().occupancy = {2, 0, Occupancy::Bound::registers, 64, 16};
    kernel().lines = {{{"k.cu", 7}, {}, 80e-6}, {{"k.cu", 8}, {}, 1e-6}};
    settings_.kernels.device.memory_read_rate = 1e12;
  }

  KernelReport& kernel() { return *cases_[0].kernel; }
  std::string text() { return case_text(cases_[0], settings_, true, texts_); }
  std::string table() const { return cases_table(cases_, settings_); }
  experiment::Json json() const { return cases_json(cases_, settings_)["cases"][0]; }

 private:
  std::vector<CaseReport> cases_{{.name = "k", .kernel = KernelReport()}};
  CaseSettings settings_{true, {find_rules("sm90"), {"Card", "sm90"}}, std::nullopt};
  SourceTexts texts_;
};

TEST_F(PrintedCase, WithoutAdviceSaysHowFarItIsFromTheCeilings) {
  EXPECT_THAT(text(),
              ContainsRegex("latency +90.0 us  #{30}\n  memory +30.0 us  #{10}\n  issue +6.00 us  ##\n  It"));
  EXPECT_THAT(text(), HasSubstr("It uses 30% of the memory's bandwidth, and 6"));
  EXPECT_THAT(text(), HasSubstr("16 of a multiprocessor's 64 warps, in up to 2 blocks, bound by registers"));
  EXPECT_THAT(table(), ContainsRegex("latency +all are ideal +none; at 30% of peak bandwidth"));
  EXPECT_EQ(json()["advice"], experiment::Json::array());
  EXPECT_EQ(json()["occupancy"]["bound"], "registers");
}

TEST_F(PrintedCase, ShowsALineThatOnlyComputesIfItTakesLong) {
  EXPECT_THAT(text(), HasSubstr("k.cu:7 (80%)"));
  EXPECT_THAT(text(), Not(HasSubstr("k.cu:8")));
  const experiment::Json line = json()["lines"][1];
  EXPECT_EQ(line["seconds"], 1e-6);
  EXPECT_EQ(line["accesses"], experiment::Json::array());
  EXPECT_EQ(line["cause"], "");
}

TEST_F(PrintedCase, TellsTriedAdviceFromEstimates) {
  kernel().advice = {{AdviceKind::loads_in_flight, {"k.cu", 7}, "Unroll.", 25e-6, "", "--- a/k.cu"},
                     {AdviceKind::occupancy, {"k.cu", 1}, "Bound it.", 90e-6},
                     {AdviceKind::atomics, {"k.cu", 9}, "Add \x1b once."}};
  kernel().advice[0].was_tried = true;
  EXPECT_THAT(text(), HasSubstr("1. Loads in flight, at k.cu:7: saves 75.0 us (75%) when tried; --fix"));
  EXPECT_THAT(text(),
              HasSubstr("2. Occupancy, at k.cu:1: would save 10.0 us (10%), by the model's estimate"));
  EXPECT_THAT(text(), HasSubstr("3. Atomics, at k.cu:9: the model cannot tell the gain"));
  EXPECT_THAT(text(), Not(HasSubstr("\x1b")));
  EXPECT_THAT(table(), HasSubstr("loads in flight, line 7, saves 75%"));
  const experiment::Json advice = json()["advice"];
  EXPECT_EQ(advice[0]["kind"], "loads_in_flight");
  EXPECT_EQ(advice[0]["tried"], true);
  EXPECT_EQ(advice[1]["tried"], false);
  EXPECT_TRUE(advice[2].at("predicted_seconds").is_null());
}

TEST_F(PrintedCase, WithoutATimeHasOnlyItsCounts) {
  kernel().timing = {};
  EXPECT_THAT(text(), Not(HasSubstr("About")));
  EXPECT_THAT(table(), ContainsRegex("k +- +- "));
  EXPECT_FALSE(json().contains("predicted_seconds"));
  EXPECT_EQ(json()["counters"]["memory_read_bytes"], 20'000'000);
}

}  // namespace
}  // namespace kapbench::explain
