// The one argument of every matrix kernel. Host and device code both read this file, and NVRTC has
// no standard headers, so it includes none.
#pragma once

namespace tilewright {

using Index = long long;

/// A row-major matrix whose element type is known from elsewhere.
struct Matrix {
  void* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;  ///< Elements from one row to the next.
};

/// A product is c = alpha a b + beta c. A transpose reads a and writes c; in place it has only c.
struct Operands {
  Matrix a;
  Matrix b;
  Matrix c;
  double alpha = 1;
  double beta = 0;
};

}  // namespace tilewright
