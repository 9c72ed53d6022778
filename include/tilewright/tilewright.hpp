#pragma once

#include "tilewright/callable.hpp"
#include "tilewright/context.hpp"
#include "tilewright/error.hpp"
#include "tilewright/gemm.hpp"
#include "tilewright/kernel.hpp"
#include "tilewright/map.hpp"
#include "tilewright/matrix_view.hpp"
#include "tilewright/permute.hpp"
#include "tilewright/pinned.hpp"
#include "tilewright/solve.hpp"
#include "tilewright/transpose.hpp"
