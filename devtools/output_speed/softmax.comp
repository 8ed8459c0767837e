#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// One workgroup a row and four elements a thread. Each reduction runs within the subgroups, then
// across them in the first.
layout(binding = 0) restrict readonly buffer Source { float source[]; };
layout(binding = 1) restrict writeonly buffer Target { float target[]; };
layout(binding = 2) restrict readonly buffer Width { uint width; };

shared float peaks[32];
shared float totals[32];

void main() {
  const float lowest = uintBitsToFloat(0xFF800000u);
  uint lane = gl_SubgroupInvocationID;
  uint column = 4 * gl_LocalInvocationID.x;
  uint first = gl_WorkGroupID.x * width + column;
  bool whole = column + 4 <= width;

  vec4 v;
  if (whole) {
    [[unroll]] for (uint n = 0; n < 4; n++) v[n] = source[first + n];
  } else {
    [[unroll]] for (uint n = 0; n < 4; n++) v[n] = column + n < width ? source[first + n] : lowest;
  }
  if (gl_SubgroupID == 0) {
    peaks[lane] = lowest;
    totals[lane] = 0;
  }
  barrier();

  float peak = subgroupMax(max(max(v.x, v.y), max(v.z, v.w)));
  if (lane == 0) peaks[gl_SubgroupID] = peak;
  barrier();
  if (gl_SubgroupID == 0) {
    peak = subgroupMax(peaks[lane]);
    if (lane == 0) peaks[0] = peak;
  }
  barrier();

  v = exp(v - peaks[0]);
  float total = subgroupAdd(v.x + v.y + v.z + v.w);
  if (lane == 0) totals[gl_SubgroupID] = total;
  barrier();
  if (gl_SubgroupID == 0) {
    total = subgroupAdd(totals[lane]);
    if (lane == 0) totals[0] = total;
  }
  barrier();

  v *= 1 / totals[0];
  if (whole) {
    [[unroll]] for (uint n = 0; n < 4; n++) target[first + n] = v[n];
  } else {
    [[unroll]] for (uint n = 0; n < 4; n++) if (column + n < width) target[first + n] = v[n];
  }
}
