#pragma once

namespace tilewright {

/// What git said of the source at build time: a hash, with "-dirty" if files differed from it.
const char* built_commit();

}  // namespace tilewright
