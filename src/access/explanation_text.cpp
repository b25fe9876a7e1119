#include "access/explanation_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "access/picture.hpp"
#include "core/text.hpp"

namespace kapbench::access {
namespace {

/// `things` is a plural.
std::string counted(Index count, std::string_view things) {
  return fmt::format("{} {}", count, things.substr(0, things.size() - (count == 1 ? 1 : 0)));
}

double ratio(Index above, Index below) { return static_cast<double>(above) / static_cast<double>(below); }

std::string heading(const Question& question, const Request& request) {
  const Point& first = question.first;
  const auto idle = std::count(request.elements.begin(), request.elements.end(), std::nullopt);
  return fmt::format("{} {} of {}-byte elements on {}: threads {} to {}{} of team {}, step {}\n",
                     request.space == Space::global ? "Global" : "Scratch",
                     request.operation == Operation::read ? "read" : "write", request.element_bytes,
                     question.architecture.name, first.thread,
                     first.thread + std::ssize(request.elements) - 1,
                     idle > 0 ? fmt::format(" ({} idle)", idle) : "", first.team, first.step);
}

std::string verdict(const Cost& cost, const Geometry& geometry) {
  const Prediction& prediction = cost.prediction;
  if (prediction.transactions == 0) return "Predicted: no request, since all these threads are idle.\n";
  std::string text = "Predicted: " + counted(prediction.transactions, prediction.unit);
  if (prediction.transactions == prediction.ideal_transactions) {
    text += ", which is ideal.\n";
  } else {
    text += fmt::format(", {:.3g} times the ideal {}.\n",
                        ratio(prediction.transactions, prediction.ideal_transactions),
                        prediction.ideal_transactions);
  }
  if (cost.fetched_bytes == 0) return text;
  return text + fmt::format("It uses {} of the {} bytes that it moves ({:.3g}%), in {} of {} bytes.\n",
                            cost.used_bytes, cost.fetched_bytes,
                            100 * ratio(cost.used_bytes, cost.fetched_bytes), counted(cost.lines, "lines"),
                            geometry.line_bytes);
}

std::string cause_of_waste(const Request& request, const Geometry& geometry) {
  std::set<Index> elements;
  for (const std::optional<Index>& element : request.elements) {
    if (element) elements.insert(*element);
  }
  const Index first = *elements.begin();
  const Index span = *elements.rbegin() - first;
  if (span + 1 == std::ssize(elements)) {
    return fmt::format(
        "The elements are contiguous, but start {} past a {}-byte boundary. Align their start.\n",
        counted(first * request.element_bytes % geometry.fetch_bytes(), "bytes"), geometry.fetch_bytes());
  }
  const Index gap = *std::next(elements.begin()) - first;
  const bool even =
      span == gap * (std::ssize(elements) - 1) &&
      std::all_of(elements.begin(), elements.end(), [&](Index at) { return (at - first) % gap == 0; });
  return (even ? fmt::format("The elements lie {} bytes apart.", gap * request.element_bytes)
               : std::string("There are gaps between the elements.")) +
         " Let neighbouring threads take neighbouring\nelements, if need be by way of a tile in scratch.\n";
}

std::string overview_text(const Question& question, const Explanation& explanation) {
  const Overview& overview = explanation.overview;
  const Prediction& prediction = explanation.cost.prediction;
  if (overview.requests == 0) return {};
  const std::string start = fmt::format("The team's {} in {}: ", counted(overview.requests, "requests"),
                                        counted(overview.steps, "steps"));
  if (overview.least == overview.most) return start + counted(overview.most, prediction.unit) + " each.\n";
  std::string text = start + fmt::format("{} to {} {}, {:.3g} on average.\n", overview.least, overview.most,
                                         prediction.unit, ratio(overview.transactions, overview.requests));
  if (overview.most <= prediction.transactions) return text;
  return text + fmt::format("See the worst with --warp {} --step {}.\n",
                            overview.worst.thread / question.architecture.geometry.warp_size,
                            overview.worst.step);
}

std::string remedy_text(const Question& question, const Explanation& explanation, const Remedy& remedy) {
  const Relayout& relayout = remedy.relayout;
  const Index elements = explanation.overview.array_elements;
  const Index growth = relayout.size_for(elements) - elements;
  std::string text = relayout.flips.empty() ? fmt::format("Pad with {} after every {}",
                                                          counted(relayout.padding, "elements"), relayout.row)
                                            : "Swizzle";
  text += fmt::format(": {}, and {}.\n", counted(remedy.transactions, "wavefronts"),
                      remedy.conflicts == 0 ? "no conflict in any of the team's requests"
                                            : fmt::format("conflicts remain in {} of {} requests",
                                                          remedy.conflicts, explanation.remedied_requests));
  text += fmt::format("  any index i  {}\n", relayout.applied_to("i"));
  text += fmt::format("  this index   {}\n", relayout.applied_to(question.indexing.index.shown()));
  if (question.other)
    text += fmt::format("  other index  {}\n", relayout.applied_to(question.other->index.shown()));
  if (growth > 0)
    text += fmt::format("  The array grows from {} to {} elements.\n", elements, elements + growth);
  return text;
}

std::string advice(const Question& question, const Explanation& explanation) {
  const Prediction& prediction = explanation.cost.prediction;
  if (prediction.transactions == prediction.ideal_transactions) return {};
  if (!is_banked(explanation.request, question.architecture)) {
    return cause_of_waste(explanation.request, question.architecture.geometry);
  }
  std::string text = "This is a bank conflict: a bank serves one word at a time. ";
  if (explanation.remedies.empty()) return text + "No padding or swizzle that was tried removes it.\n";
  text += "To remove it, change\nevery index of this array in one way.\n";
  for (const Remedy& remedy : explanation.remedies) text += "\n" + remedy_text(question, explanation, remedy);
  return text;
}

std::string provenance(const Architecture& architecture) {
  return fmt::format(
      "Rules: {} {}.\nA count is not a time: measure with the pattern `custom`.\n",
      architecture.has_counters ? "checked against the counters of" : "not checked against counters, from",
      architecture.source);
}

}  // namespace

std::string to_text(const Question& question, const Explanation& explanation) {
  std::vector<std::string> paragraphs{
      heading(question, explanation.request) + verdict(explanation.cost, question.architecture.geometry) +
          overview_text(question, explanation),
      picture_of(explanation.request, question.architecture, question.first.thread),
      advice(question, explanation), provenance(question.architecture)};
  std::erase(paragraphs, "");
  return join(paragraphs, "\n");
}

}  // namespace kapbench::access
