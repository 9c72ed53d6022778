// One Jacobi step of the 2-D heat equation: each cell becomes the mean of itself and its four
// neighbours. A neighbour beyond the edge counts as the cell itself.
//
// It is written for whole arrays. stencil.json says that row y needs only rows y - 1 to y + 1 of
// `in`, and that is enough for Tilewright to stream it.
extern "C" __global__ void stencil(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * BLOCK_X + threadIdx.x;
  const int y = blockIdx.y * BLOCK_Y + threadIdx.y;
  if (x >= width || y >= height) return;

  // An int would overflow in an array of over 2^31 elements.
  const size_t i = size_t(y) * width + x;
  const float left = in[x > 0 ? i - 1 : i];
  const float right = in[x < width - 1 ? i + 1 : i];
  const float above = in[y > 0 ? i - width : i];
  const float below = in[y < height - 1 ? i + width : i];
  out[i] = 0.2f * (in[i] + left + right + above + below);
}
