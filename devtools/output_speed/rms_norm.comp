#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// One workgroup a row and four elements a thread.
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict readonly buffer Weights { float weights[]; };
layout(binding = 2) restrict writeonly buffer Target { float target[]; };
layout(binding = 3) restrict readonly buffer Epsilon { float epsilon; };
layout(binding = 4) restrict readonly buffer Width { uint width; };
layout(binding = 5) restrict readonly buffer Stride { uint stride; };

shared float totals[32];
shared float scale;

void main() {
  uint lane = gl_SubgroupInvocationID;
  uint column = 4 * gl_LocalInvocationID.x;
  uint first = gl_WorkGroupID.x * width + column;
  bool whole = column + 4 <= width;

  vec4 v;
  if (whole) {
    [[unroll]] for (uint n = 0; n < 4; n++) v[n] = source[first + n];
  } else {
    [[unroll]] for (uint n = 0; n < 4; n++) v[n] = column + n < width ? source[first + n] : 0;
  }
  float total = subgroupAdd(dot(v, v));
  if (gl_SubgroupID == 0) totals[lane] = 0;
  barrier();
  if (lane == 0) totals[gl_SubgroupID] = total;
  barrier();
  if (gl_SubgroupID == 0) {
    total = subgroupAdd(totals[lane]);
    if (lane == 0) scale = inversesqrt(total / float(width) + epsilon);
  }
  barrier();

  v *= scale;
  if (whole) {
    [[unroll]] for (uint n = 0; n < 4; n++) {
      target[first + n] = v[n] * weights[(column + n) * stride];
    }
  } else {
    [[unroll]] for (uint n = 0; n < 4; n++) {
      if (column + n < width) target[first + n] = v[n] * weights[(column + n) * stride];
    }
  }
}
