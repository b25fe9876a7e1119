#include "explain/print/access.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "core/vocabulary.hpp"

namespace kapbench::explain {
namespace {

Vocabulary vocabulary_of(const Architecture& rules) {
  if (rules.is_nvidia()) return Vocabulary::cuda;
  if (rules.name.starts_with("gfx")) return Vocabulary::hip;
  return rules.name == "cpu" ? Vocabulary::cpu : Vocabulary::sycl;
}

/// "8.39 M"
std::string format_count(double count) {
  if (count < 100'000) return fmt::format("{:.0f}", count);
  return count < 1e9 ? format_number(count / 1e6) + " M" : format_number(count / 1e9) + " G";
}

std::string message_of(const Fix& fix, const AccessReport& access) {
  const std::string own =
      fmt::format("{}. That leaves {} {} here", fix.advice, format_count(fix.transactions), access.unit());
  if (fix.all_before == access.totals.transactions) return own + ".";
  return fmt::format("{}, and {} of {} in all {}.", own, format_count(fix.all_after),
                     format_count(fix.all_before), fix.reach);
}

}  // namespace

std::string verb_of(Operation operation) {
  return operation == Operation::read ? "read" : operation == Operation::write ? "write" : "update";
}

std::string name_of(const AccessReport& access) { return verb_of(access.operation) + "s " + access.array; }

std::string block_word(const Architecture& rules) {
  // A CPU's core runs many teams, so its word does not serve to number them.
  return vocabulary_of(rules) == Vocabulary::cpu ? "team" : in_vocabulary("{team}", vocabulary_of(rules));
}

std::string place_of(const CountedRequest& request, const Architecture& rules) {
  const std::vector<std::optional<Index>>& elements = request.request.elements;
  const Index first = request.warp * rules.geometry.warp_size;
  const auto idle = std::count(elements.begin(), elements.end(), std::nullopt);
  return fmt::format("threads {} to {}{} of {} {}{}", first, first + std::ssize(elements) - 1,
                     idle > 0 ? fmt::format(" ({} idle)", idle) : "", block_word(rules), request.block,
                     request.step ? fmt::format(", step {}", *request.step) : "");
}

std::string in_unit(Index count, std::string_view unit) {
  return counted(count, unit.substr(0, unit.size() - 1));
}

std::string against_ideal(const Prediction& prediction) {
  const std::string count = in_unit(prediction.transactions, prediction.unit);
  if (prediction.transactions == prediction.ideal_transactions) return count + ", which is ideal";
  return fmt::format(
      "{}, {:.3g} times the ideal {}", count,
      static_cast<double>(prediction.transactions) / static_cast<double>(prediction.ideal_transactions),
      prediction.ideal_transactions);
}

std::string format_waste(double waste) { return waste < 1.005 ? "ideal" : fmt::format("{:.3g}x", waste); }

std::string wrapped(const std::string& text, std::size_t indent) {
  constexpr std::size_t columns = 100;
  const std::string safe = printable(text);
  std::string lines(indent, ' ');
  std::size_t column = indent;
  for (const std::string_view word : split(safe, ' ')) {
    const bool breaks = column > indent && column + 1 + word.size() > columns;
    if (column > indent) lines += breaks ? "\n" + std::string(indent, ' ') : " ";
    column = (breaks || column == indent ? indent : column + 1) + word.size();
    lines += word;
  }
  return lines + "\n";
}

std::string request_text(const CountedRequest& request, const Architecture& rules, std::size_t indent,
                         const std::string& remark) {
  const device::access::Cost& cost = request.cost;
  const bool is_global = request.request.space == device::access::Space::global;
  std::string text = fmt::format("{:{}}{} {} of {}-byte elements on {}: {}{}\n", "", indent,
                                 is_global ? "Global" : in_vocabulary("{Scratch}", vocabulary_of(rules)),
                                 verb_of(request.request.operation), request.request.element_bytes,
                                 rules.name, place_of(request, rules), remark);
  if (cost.prediction.transactions == 0)
    return text + wrapped("Predicted: no request, since all these threads are idle.", indent);
  text += wrapped("Predicted: " + against_ideal(cost.prediction) + ".", indent);
  if (cost.fetched_bytes != 0) {
    text += wrapped(
        fmt::format("It uses {} of the {} bytes that it moves ({:.3g}%), in {} of {} bytes.", cost.used_bytes,
                    cost.fetched_bytes,
                    100 * static_cast<double>(cost.used_bytes) / static_cast<double>(cost.fetched_bytes),
                    counted(cost.lines, "line"), rules.geometry.line_bytes),
        indent);
  }
  return text + "\n" + picture_of(request.request, rules, request.warp * rules.geometry.warp_size);
}

std::string AccessPrinter::text(const AccessReport& access) {
  const Totals& totals = access.totals;
  const std::string waste = format_waste(totals.waste());
  const std::string most = format_waste(access.most_wasteful.waste());
  std::string text =
      wrapped(fmt::format("{}: {} request{}, {} {}, {}{}", name_of(access), format_count(totals.requests),
                          totals.requests == 1 ? "" : "s", format_count(totals.transactions), access.unit(),
                          waste == "ideal" ? waste : waste + " the ideal " + format_count(totals.ideal),
                          most == waste ? "" : " on average, and up to " + most + " in one request"),
              indent_);
  if (!access.cause.empty()) text += wrapped(access.cause, indent_ + 2);
  for (const Fix& fix : access.fixes) {
    if (advice_given_.insert(fix.advice).second)
      text += wrapped("Fix: " + message_of(fix, access), indent_ + 2) + details_[fix.kind];
  }
  return text;
}

experiment::Json whole(double count) {
  return count < 9e18 ? experiment::Json(std::llround(count)) : experiment::Json(count);
}

experiment::Json totals_json(const Totals& totals, double waste) {
  return {{"requests", whole(totals.requests)},
          {"transactions", whole(totals.transactions)},
          {"ideal_transactions", whole(totals.ideal)},
          {"waste", waste},
          {"shown",
           {{"requests", format_count(totals.requests)},
            {"transactions", format_count(totals.transactions)},
            {"ideal_transactions", format_count(totals.ideal)},
            {"waste", format_waste(waste)}}}};
}

experiment::Json geometry_json(const Geometry& geometry) {
  return {{"warp_size", geometry.warp_size},
          {"sector_bytes", geometry.sector_bytes},
          {"line_bytes", geometry.line_bytes},
          {"banks", geometry.banks},
          {"bank_bytes", geometry.bank_bytes}};
}

experiment::Json elements_json(const Request& request, Index scale) {
  experiment::Json json = experiment::Json::array();
  for (const std::optional<Index>& element : request.elements)
    json.push_back(element ? experiment::Json(*element * scale) : experiment::Json());
  return json;
}

experiment::Json access_json(const AccessReport& access, const Architecture& rules) {
  const CountedRequest& worst = access.worst;
  experiment::Json json{{"array", access.array},
                        {"space", !access.space.empty()                                  ? access.space
                                  : worst.request.space == device::access::Space::global ? "global"
                                                                                         : "shared"},
                        {"access", verb_of(access.operation)},
                        {"unit", access.unit()}};
  json.update(totals_json(access.totals, access.totals.waste()));
  json["most_waste"] = access.most_wasteful.waste();
  json["cause"] = access.cause;
  json["fixes"] = experiment::Json::array();
  for (const Fix& fix : access.fixes) {
    json["fixes"].push_back({{"kind", fix.kind},
                             {"message", message_of(fix, access)},
                             {"transactions", whole(fix.transactions)},
                             {"all_before", whole(fix.all_before)},
                             {"all_after", whole(fix.all_after)}});
  }
  Geometry geometry = rules.geometry;
  geometry.banks = rules.banks_for(worst.request);
  json["worst_request"] = {{"block", worst.block},
                           {"warp", worst.warp},
                           {"element_bytes", worst.request.element_bytes},
                           {"transactions", worst.cost.prediction.transactions},
                           {"ideal_transactions", worst.cost.prediction.ideal_transactions},
                           {"geometry", geometry_json(geometry)},
                           {"addresses", elements_json(worst.request, worst.request.element_bytes)}};
  if (worst.step) json["worst_request"]["step"] = *worst.step;
  return json;
}

}  // namespace kapbench::explain
