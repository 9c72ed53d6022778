add_library(tilewright_tuner STATIC
  compiler_pool.cpp
  evaluator.cpp
  event_clock.cpp
  export.cpp
  frontier.cpp
  journal.cpp
  json.cpp
  lookup.cpp
  operation.cpp
  problem.cpp
  sampling.cpp
  search.cpp
  space.cpp
  store.cpp
  timer.cpp
  tuner.cpp
  worker.cpp)
tilewright_floor(tilewright_tuner)
tilewright_embed(tilewright_tuner tuner_files tuner/stream_gate.cuh tuner/export_header.in)
tilewright_embed(tilewright_tuner shipped_results results/*/best.json)
target_link_libraries(tilewright_tuner PUBLIC tilewright_device nlohmann_json::nlohmann_json)
