// The function that `map` applies when it is given none: 12 bytes in and 4 out. A user's own file
// takes the place of this one.
#pragma once

struct Velocity {
  float x;
  float y;
  float z;
};

__device__ float map(Velocity v, long long /*index*/) { return v.x * v.x + v.y * v.y + v.z * v.z; }
