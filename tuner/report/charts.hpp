// Each returns an HTML figure, or empty markup if the results hold no data for it.
#pragma once

#include "tuner/report/findings.hpp"
#include "tuner/report/frontier.hpp"
#include "tuner/report/plot.hpp"

namespace tilewright::report {

/// These three need a winner.
Markup ladder_chart(const Finding& finding);
Markup heat_map(const Finding& finding);
Markup timeline_chart(const Finding& finding);

Markup history_chart(const Finding& finding);
Markup energy_chart(const Finding& finding);
Markup frontier_chart(const Frontier& frontier);
Markup roofline_chart(const std::vector<Finding>& findings);

}  // namespace tilewright::report
