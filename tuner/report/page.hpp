#pragma once

#include <string>

#include "tuner/report/findings.hpp"

namespace tilewright::report {

/// One HTML page, with no script, that loads nothing.
std::string to_html(const Findings& findings);

}  // namespace tilewright::report
