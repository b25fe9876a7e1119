#include "access/explanation.hpp"

#include <algorithm>
#include <utility>

namespace kapbench::access {
namespace {

/// The overview stops at about this many accesses, so that the answer is immediate.
constexpr Index overview_accesses = Index{1} << 16;

struct Placed {
  Point first;
  Request request;
};

Request request_at(const Question& question, const Indexing& indexing, Operation operation,
                   const Point& first) {
  return {question.space, operation, question.element_bytes,
          indexing.elements(first, question.architecture.geometry.warp_size)};
}

/// Without requests in which every thread is idle.
std::vector<Placed> team_requests(const Question& question, const Indexing& indexing, Operation operation,
                                  Overview& overview) {
  std::vector<Placed> found;
  for (Point first{0, question.first.team, 0}; first.step < overview.steps; ++first.step) {
    for (first.thread = 0; first.thread < indexing.scope.team_size;
         first.thread += question.architecture.geometry.warp_size) {
      try {
        Request request = request_at(question, indexing, operation, first);
        const std::optional<Index> greatest =
            *std::max_element(request.elements.begin(), request.elements.end());
        if (!greatest) continue;
        overview.array_elements = std::max(overview.array_elements, *greatest + 1);
        found.push_back({first, std::move(request)});
      } catch (const ExpressionError& error) {
        if (overview.fault.empty()) overview.fault = error.what();
      }
    }
  }
  return found;
}

void count(const Placed& placed, const Architecture& architecture, Overview& overview) {
  const Prediction prediction = cost_of(placed.request, architecture).prediction;
  if (overview.requests++ == 0 || prediction.transactions < overview.least)
    overview.least = prediction.transactions;
  if (prediction.transactions > overview.most) {
    overview.most = prediction.transactions;
    overview.worst = placed.first;
  }
  overview.transactions += prediction.transactions;
  if (prediction.transactions > prediction.ideal_transactions) ++overview.wasteful;
}

}  // namespace

Explanation explain(const Question& question) {
  const Scope& scope = question.indexing.scope;
  const Request request = request_at(question, question.indexing, question.operation, question.first);
  Explanation explanation{request, cost_of(request, question.architecture)};
  Overview& overview = explanation.overview;
  overview.steps = std::min(scope.steps, divide_up(overview_accesses, scope.team_size));
  for (const std::optional<Index>& element : request.elements) {
    if (element) overview.array_elements = std::max(overview.array_elements, *element + 1);
  }

  std::vector<Request> requests{request};
  for (Placed& placed : team_requests(question, question.indexing, question.operation, overview)) {
    count(placed, question.architecture, overview);
    if (placed.first.thread != question.first.thread || placed.first.step != question.first.step) {
      requests.push_back(std::move(placed.request));
    }
  }
  if (question.other) {
    const Operation opposite = question.operation == Operation::read ? Operation::write : Operation::read;
    // A fault in the same warp's other request is an error too, not a warning.
    request_at(question, *question.other, opposite, question.first);
    for (Placed& placed : team_requests(question, *question.other, opposite, overview)) {
      requests.push_back(std::move(placed.request));
    }
  }

  const Prediction& prediction = explanation.cost.prediction;
  if (is_banked(request, question.architecture) && prediction.transactions > prediction.ideal_transactions) {
    explanation.remedies = find_remedies(requests, question.architecture);
    explanation.remedied_requests = std::ssize(requests);
  }
  return explanation;
}

}  // namespace kapbench::access
