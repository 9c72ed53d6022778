// Each kernel's costs in the model of model.hpp, in the order of the members of CycleCosts.
//
// They are least-squares fits to the logarithms of cold-cache timings on sm_90, of several hundred
// random shapes for each type, with more weight on the configurations that came near to winning.
// A 0 means that the timings could not tell that cost from the others. `mma` has few timings, so
// its costs are held to at least about the others', and its arithmetic to 62% of the peak.
#pragma once

#include "kernels/gemm/detail/model.hpp"

namespace tilewright {

inline constexpr CycleCosts sliced_f32_costs = {1.11,   2.65,  0.123, 0.0133, 0.00986, 80.5,  0,
                                                0.0195, 0.285, 2370,  613,    3850,    0.133, 34};
inline constexpr CycleCosts sliced_f64_costs = {
    1, 0.964, 0.205, 0.0157, 0.000869, 75.5, 0, 0.000691, 0.439, 2300, 624, 3920, 0.116, 23.3};
inline constexpr CycleCosts sliced_mma_half_costs = {
    1, 3.27, 1.51, 0.0235, 0.0321, 80.8, 0, 0.0455, 0.256, 2830, 586, 3730, 0.0857, 26.6};
inline constexpr CycleCosts sliced_mma_f32_costs = {
    1, 2.44, 0.11, 0.00523, 0.0142, 0, 0, 0.00938, 0.294, 2630, 742, 4270, 0.111, 31.9};
inline constexpr CycleCosts sliced_mma_f64_costs = {
    1, 3.19, 0.138, 0.00647, 0.00282, 0, 0.000336, 0.0144, 0.349, 2470, 608, 3840, 0.0915, 24.4};
inline constexpr CycleCosts pipelined_8x8_costs = {
    1.09, 2.55, 0.237, 0.000659, 0.00391, 11.1, 0.039, 0.102, 0.0263, 4730, 0, 4340, 0.0518, 6.17};
inline constexpr CycleCosts pipelined_8x16_costs = {
    0.85, 2.35, 0.171, 0.0239, 0.00592, 0, 0.0402, 0.197, 0.0176, 12000, 0, 7710, 0.0455, 13.4};
inline constexpr CycleCosts dmma_costs = {0.85,   0,      0.453, 0.000553, 0.0101, 28.8,   0.0414,
                                          0.0377, 0.0238, 3990,  1270,     7600,   0.0678, 28.3};
inline constexpr CycleCosts widened_costs = {0.85,   0.948,  0.147, 0.00118, 0.0163, 71,     0.0303,
                                             0.0417, 0.0246, 4440,  1150,    9480,   0.0147, 44.6};
inline constexpr CycleCosts mma_costs = {1.6,   1.24,   0,    0.015, 0.0678, 0,    0.0282,
                                         0.221, 0.0906, 7430, 500,   6250,   0.07, 32};

}  // namespace tilewright
