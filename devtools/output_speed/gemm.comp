#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// D = A B for sizes that are multiples of the tile. A workgroup of four subgroups makes 64 x 64
// cells, 16 deep at a time, through shared memory. A subgroup holds 4 x 4 fragments of 8 x 8
// cells, two cells a lane, and multiplies fragments by shuffling.
layout(binding = 0) restrict readonly buffer Left { float left[]; };
layout(binding = 1) restrict readonly buffer Right { float right[]; };
layout(binding = 3) restrict writeonly buffer Product { float product[]; };
layout(binding = 4) restrict readonly buffer Shape {
  uint rows, columns, depth, left_pitch, right_pitch, product_pitch;
};

const uint TILE = 64, DEEP = 16, LEFT_PITCH = DEEP + 4, RIGHT_PITCH = TILE + 4;
shared float left_tile[TILE * LEFT_PITCH];
shared float right_tile[DEEP * RIGHT_PITCH];

vec2 multiply_add(vec2 a, vec2 b, vec2 sum) {
  uint lane = gl_SubgroupInvocationID;
  [[unroll]] for (uint k = 0; k < 8; k++) {
    uint has_column = (lane & 22) | ((k >> 1) & 1) | ((k & 4) << 1);
    uint has_row = (lane & 9) | ((k & 3) << 1) | ((k & 4) << 2);
    sum = fma(vec2(subgroupShuffle(a[k & 1], has_column)), subgroupShuffle(b, has_row), sum);
  }
  return sum;
}

void main() {
  uint lane = gl_SubgroupInvocationID;
  uint thread = 32 * gl_SubgroupID + lane;
  uint cell_row = ((lane >> 1) & 3) + 4 * (lane >> 4);
  uint cell_column = 2 * (lane & 1) + 4 * ((lane >> 3) & 1);
  uint row = 8 * (gl_SubgroupID >> 1) + cell_row;
  uint column = 8 * (gl_SubgroupID & 1) + cell_column;
  uvec2 corner = TILE * gl_WorkGroupID.xy;

  // Each thread copies eight neighbours of each tile.
  uint from_left = (corner.y + thread / 2) * left_pitch + 8 * (thread % 2);
  uint from_right = (thread / 8) * right_pitch + corner.x + 8 * (thread % 8);
  uint to_left = (thread / 2) * LEFT_PITCH + 8 * (thread % 2);
  uint to_right = (thread / 8) * RIGHT_PITCH + 8 * (thread % 8);

  vec2 sums[16];
  [[unroll]] for (uint n = 0; n < 16; n++) sums[n] = vec2(0);
  for (uint done = 0; done < depth; done += DEEP) {
    barrier();
    [[unroll]] for (uint n = 0; n < 8; n++) left_tile[to_left + n] = left[from_left + n];
    [[unroll]] for (uint n = 0; n < 8; n++) right_tile[to_right + n] = right[from_right + n];
    from_left += DEEP;
    from_right += DEEP * right_pitch;
    barrier();
    [[unroll]] for (uint k = 0; k < DEEP; k += 8) {
      vec2 a[4], b[4];
      [[unroll]] for (uint n = 0; n < 4; n++) {
        uint at = (row + 16 * n) * LEFT_PITCH + k + cell_column;
        a[n] = vec2(left_tile[at], left_tile[at + 1]);
        at = (k + cell_row) * RIGHT_PITCH + column + 16 * n;
        b[n] = vec2(right_tile[at], right_tile[at + 1]);
      }
      [[unroll]] for (uint n = 0; n < 16; n++) sums[n] = multiply_add(a[n / 4], b[n % 4], sums[n]);
    }
  }
  [[unroll]] for (uint n = 0; n < 16; n++) {
    uint at = (corner.y + row + 16 * (n / 4)) * product_pitch + corner.x + column + 16 * (n % 4);
    product[at] = sums[n].x;
    product[at + 1] = sums[n].y;
  }
}
