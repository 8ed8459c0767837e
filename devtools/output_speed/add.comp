#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Two elements a thread.
layout(binding = 0) restrict readonly buffer Left { float left[]; };
layout(binding = 1) restrict readonly buffer Right { float right[]; };
layout(binding = 2) restrict writeonly buffer Sum { float sum[]; };
layout(binding = 3) restrict readonly buffer Count { uint count; };

void main() {
  uint first = 2 * gl_GlobalInvocationID.x;
  if (first + 2 <= count) {
    sum[first] = left[first] + right[first];
    sum[first + 1] = left[first + 1] + right[first + 1];
  } else if (first < count) {
    sum[first] = left[first] + right[first];
  }
}
