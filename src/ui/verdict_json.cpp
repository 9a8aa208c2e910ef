// Scripts depend on these fields, so they are only ever added to. docs/reporting.md lists them.
#include "ui/verdict_json.h"

#include <nlohmann/json.hpp>

#include "analysis/verdict.h"

namespace stipple {

using Json = nlohmann::ordered_json;

Json verdict_json(const Summary& summary) {
  const Quality& quality = summary.profile.quality;
  const Verdict verdict = judge(quality, summary.totals.samples());
  Json findings = Json::array();
  for (const Finding& finding : verdict.findings) {
    Json causes = Json::array();
    for (const auto& [amount, counter] : finding.causes) {
      causes.push_back({{"counter", counter->key},
                        {"count", quality[counter->counter]},
                        {"cause", counter->cause},
                        {"remedy", counter->remedy}});
    }
    findings.push_back({{"topic", finding.topic},
                        {"grade", grade_name(finding.grade)},
                        {"summary", finding.summary},
                        {"causes", causes}});
  }
  return {{"grade", grade_name(verdict.grade)}, {"findings", findings}, {"notes", verdict.notes}};
}

}  // namespace stipple
