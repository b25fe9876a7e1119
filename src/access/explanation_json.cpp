#include "access/explanation_json.hpp"

#include <nlohmann/json.hpp>

namespace kapbench::access {
namespace {

using Json = nlohmann::ordered_json;

Json remedy_json(const Question& question, const Explanation& explanation, const Remedy& remedy) {
  const Relayout& relayout = remedy.relayout;
  Json json{{"kind", relayout.flips.empty() ? "padding" : "swizzle"},
            {"rule", relayout.applied_to("i")},
            {"index", relayout.applied_to(question.indexing.index.shown())},
            {"transactions", remedy.transactions},
            {"requests", explanation.remedied_requests},
            {"requests_with_conflicts", remedy.conflicts},
            {"array_elements", relayout.size_for(explanation.overview.array_elements)}};
  if (question.other) json["other_index"] = relayout.applied_to(question.other->index.shown());
  return json;
}

}  // namespace

std::string explanation_json(const Question& question, const Explanation& explanation) {
  const Cost& cost = explanation.cost;
  const Geometry& geometry = question.architecture.geometry;
  const Overview& overview = explanation.overview;
  Json json{{"architecture", cost.prediction.architecture},
            {"unit", cost.prediction.unit},
            {"transactions", cost.prediction.transactions},
            {"ideal_transactions", cost.prediction.ideal_transactions},
            {"checked_against_counters", cost.prediction.checked_against_counters},
            {"used_bytes", cost.used_bytes}};
  if (!is_banked(explanation.request, question.architecture)) {
    json["fetched_bytes"] = cost.fetched_bytes;
    json["lines"] = cost.lines;
  }
  json["geometry"] = {{"warp_size", geometry.warp_size},
                      {"sector_bytes", geometry.sector_bytes},
                      {"line_bytes", geometry.line_bytes},
                      {"banks", geometry.banks},
                      {"bank_bytes", geometry.bank_bytes}};
  for (const std::optional<Index>& element : explanation.request.elements) {
    json["elements"].push_back(element ? Json(*element) : Json());
  }
  json["team"] = {{"steps", overview.steps},
                  {"requests", overview.requests},
                  {"requests_above_ideal", overview.wasteful},
                  {"transactions", overview.transactions},
                  {"least_transactions", overview.least},
                  {"most_transactions", overview.most}};
  json["suggestions"] = Json::array();
  for (const Remedy& remedy : explanation.remedies) {
    json["suggestions"].push_back(remedy_json(question, explanation, remedy));
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kapbench::access
