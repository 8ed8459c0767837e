; Reads, writes and atomics at places that a buffer gives, inside the texture or not. Out of bounds, a read gives zero and a write is ignored.
; A place is five numbers: x, y, z or the layer, half the face, and the level or the sample.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define internal i32 @part(ptr addrspace(1) %places, i32 %i, i32 %n) {
  %at = getelementptr [5 x i32], ptr addrspace(1) %places, i32 %i, i32 %n
  %part = load i32, ptr addrspace(1) %at, align 4
  ret i32 %part
}

define internal <2 x i32> @xy(ptr addrspace(1) %places, i32 %i) {
  %at = getelementptr [5 x i32], ptr addrspace(1) %places, i32 %i
  %xy = load <2 x i32>, ptr addrspace(1) %at, align 4
  ret <2 x i32> %xy
}

define internal <3 x i32> @xyz(ptr addrspace(1) %places, i32 %i) {
  %at = getelementptr [5 x i32], ptr addrspace(1) %places, i32 %i
  %xyz = load <3 x i32>, ptr addrspace(1) %at, align 4
  ret <3 x i32> %xyz
}

define internal i32 @face(ptr addrspace(1) %places, i32 %i) {
  %half = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 3)
  %face = shl i32 %half, 1
  ret i32 %face
}

define void @read_1d_array(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 0)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_1d_array.v4f32(ptr addrspace(1) %t, i32 %at, i32 %layer, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_2d(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_2d_array(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_2d_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %layer, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_2d_ms(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_2d_ms.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_2d_ms_array(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_2d_ms_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %layer, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_3d(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <3 x i32> @xyz(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_3d.v4f32(ptr addrspace(1) %t, <3 x i32> %at, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_cube(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_cube.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_cube_array(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_cube_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, i32 %layer, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_buffer(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 0)
  %both = call { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1) %t, i32 %at, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_depth_2d(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { float, i8 } @air.read_depth_2d.f32(ptr addrspace(1) %t, i32 1, <2 x i32> %at, i32 %level, i32 1)
  %texel = extractvalue { float, i8 } %both, 0
  %to = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %texel, ptr addrspace(1) %to, align 4
  ret void
}

define void @read_depth_cube(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { float, i8 } @air.read_depth_cube.f32(ptr addrspace(1) %t, i32 1, <2 x i32> %at, i32 %face, i32 %level, i32 1)
  %texel = extractvalue { float, i8 } %both, 0
  %to = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %texel, ptr addrspace(1) %to, align 4
  ret void
}

define void @read_depth_cube_array(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { float, i8 } @air.read_depth_cube_array.f32(ptr addrspace(1) %t, i32 1, <2 x i32> %at, i32 %face, i32 %layer, i32 %level, i32 1)
  %texel = extractvalue { float, i8 } %both, 0
  %to = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %texel, ptr addrspace(1) %to, align 4
  ret void
}

define void @read_writable_2d(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %level, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_writable_3d(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <3 x i32> @xyz(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_3d.v4f32(ptr addrspace(1) %t, <3 x i32> %at, i32 %level, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_writable_cube_array(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_cube_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, i32 %layer, i32 %level, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_writable_buffer(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 0)
  %both = call { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1) %t, i32 %at, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_writable_level_2(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 2, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_checked(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_2d_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %layer, i32 %level, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @read_writable_checked(ptr addrspace(1) %t, ptr addrspace(1) %out, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %both = call { <4 x float>, i8 } @air.read_texture_cube_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, i32 %layer, i32 %level, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @write_1d(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 0)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %red = uitofp i32 %level to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_1d.v4f32(ptr addrspace(1) %t, i32 %at, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @write_2d(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %red = uitofp i32 %level to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @write_2d_array(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %red = uitofp i32 %level to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_2d_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %layer, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @write_3d(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <3 x i32> @xyz(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %red = uitofp i32 %level to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_3d.v4f32(ptr addrspace(1) %t, <3 x i32> %at, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @write_cube(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %red = uitofp i32 %level to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_cube.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @write_cube_array(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %level = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 4)
  %red = uitofp i32 %level to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_cube_array.v4f32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, i32 %layer, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @write_buffer(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 0)
  %red = uitofp i32 0 to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1) %t, i32 %at, <4 x float> %texel, i32 2)
  ret void
}

define void @write_level_2(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %red = uitofp i32 2 to float
  %texel = insertelement <4 x float> <float 0.0, float 3.0, float 4.0, float 5.0>, float %red, i32 0
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at, <4 x float> %texel, i32 2, i32 2)
  ret void
}

define void @count_2d(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %old = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at, <4 x i32> <i32 1, i32 0, i32 0, i32 0>, i32 0, i32 3)
  ret void
}

define void @count_cube_array(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call <2 x i32> @xy(ptr addrspace(1) %places, i32 %i)
  %face = call i32 @face(ptr addrspace(1) %places, i32 %i)
  %layer = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 2)
  %old = call <4 x i32> @air.atomic_fetch_add_explicit_texture_cube_array.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at, i32 %face, i32 %layer, <4 x i32> <i32 1, i32 0, i32 0, i32 0>, i32 0, i32 3)
  ret void
}

define void @count_buffer(ptr addrspace(1) %t, ptr addrspace(1) %places, i32 %i) {
  %at = call i32 @part(ptr addrspace(1) %places, i32 %i, i32 0)
  %old = call <4 x i32> @air.atomic_fetch_add_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1) %t, i32 %at, <4 x i32> <i32 1, i32 0, i32 0, i32 0>, i32 0, i32 3)
  ret void
}

declare { <4 x float>, i8 } @air.read_texture_1d_array.v4f32(ptr addrspace(1), i32, i32, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_2d_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_2d_ms.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_2d_ms_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_3d.v4f32(ptr addrspace(1), <3 x i32>, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_cube.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_cube_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1), i32, i32)
declare { float, i8 } @air.read_depth_2d.f32(ptr addrspace(1), i32, <2 x i32>, i32, i32)
declare { float, i8 } @air.read_depth_cube.f32(ptr addrspace(1), i32, <2 x i32>, i32, i32, i32)
declare { float, i8 } @air.read_depth_cube_array.f32(ptr addrspace(1), i32, <2 x i32>, i32, i32, i32, i32)
declare void @air.write_texture_1d.v4f32(ptr addrspace(1), i32, <4 x float>, i32, i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)
declare void @air.write_texture_2d_array.v4f32(ptr addrspace(1), <2 x i32>, i32, <4 x float>, i32, i32)
declare void @air.write_texture_3d.v4f32(ptr addrspace(1), <3 x i32>, <4 x float>, i32, i32)
declare void @air.write_texture_cube.v4f32(ptr addrspace(1), <2 x i32>, i32, <4 x float>, i32, i32)
declare void @air.write_texture_cube_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, <4 x float>, i32, i32)
declare void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1), i32, <4 x float>, i32)
declare <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_add_explicit_texture_cube_array.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_add_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1), i32, <4 x i32>, i32, i32)

!air.kernel = !{!6, !9, !12, !15, !18, !21, !24, !27, !30, !34, !37, !40, !43, !46, !49, !52, !53, !54, !55, !60, !63, !66, !69, !72, !75, !78, !79, !82, !85, !88}
!air.version = !{!89}
!air.compile_options = !{!90}

!0 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture1d_array<float, read>", !"air.arg_name", !"t"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"places"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!0, !1, !2, !3}
!5 = !{}
!6 = !{ptr @read_1d_array, !5, !4}
!7 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"t"}
!8 = !{!7, !1, !2, !3}
!9 = !{ptr @read_2d, !5, !8}
!10 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_array<float, read>", !"air.arg_name", !"t"}
!11 = !{!10, !1, !2, !3}
!12 = !{ptr @read_2d_array, !5, !11}
!13 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms<float, read>", !"air.arg_name", !"t"}
!14 = !{!13, !1, !2, !3}
!15 = !{ptr @read_2d_ms, !5, !14}
!16 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms_array<float, read>", !"air.arg_name", !"t"}
!17 = !{!16, !1, !2, !3}
!18 = !{ptr @read_2d_ms_array, !5, !17}
!19 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture3d<float, read>", !"air.arg_name", !"t"}
!20 = !{!19, !1, !2, !3}
!21 = !{ptr @read_3d, !5, !20}
!22 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texturecube<float, read>", !"air.arg_name", !"t"}
!23 = !{!22, !1, !2, !3}
!24 = !{ptr @read_cube, !5, !23}
!25 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texturecube_array<float, read>", !"air.arg_name", !"t"}
!26 = !{!25, !1, !2, !3}
!27 = !{ptr @read_cube_array, !5, !26}
!28 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture_buffer<float, read>", !"air.arg_name", !"t"}
!29 = !{!28, !1, !2, !3}
!30 = !{ptr @read_buffer, !5, !29}
!31 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"depth2d<float, read>", !"air.arg_name", !"t"}
!32 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
!33 = !{!31, !32, !2, !3}
!34 = !{ptr @read_depth_2d, !5, !33}
!35 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"depthcube<float, read>", !"air.arg_name", !"t"}
!36 = !{!35, !32, !2, !3}
!37 = !{ptr @read_depth_cube, !5, !36}
!38 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"depthcube_array<float, read>", !"air.arg_name", !"t"}
!39 = !{!38, !32, !2, !3}
!40 = !{ptr @read_depth_cube_array, !5, !39}
!41 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture2d<float, read_write>", !"air.arg_name", !"t"}
!42 = !{!41, !1, !2, !3}
!43 = !{ptr @read_writable_2d, !5, !42}
!44 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture3d<float, read_write>", !"air.arg_name", !"t"}
!45 = !{!44, !1, !2, !3}
!46 = !{ptr @read_writable_3d, !5, !45}
!47 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texturecube_array<float, read_write>", !"air.arg_name", !"t"}
!48 = !{!47, !1, !2, !3}
!49 = !{ptr @read_writable_cube_array, !5, !48}
!50 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture_buffer<float, read_write>", !"air.arg_name", !"t"}
!51 = !{!50, !1, !2, !3}
!52 = !{ptr @read_writable_buffer, !5, !51}
!53 = !{ptr @read_writable_level_2, !5, !42}
!54 = !{ptr @read_checked, !5, !11}
!55 = !{ptr @read_writable_checked, !5, !48}
!56 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture1d<float, write>", !"air.arg_name", !"t"}
!57 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"places"}
!58 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!59 = !{!56, !57, !58}
!60 = !{ptr @write_1d, !5, !59}
!61 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<float, write>", !"air.arg_name", !"t"}
!62 = !{!61, !57, !58}
!63 = !{ptr @write_2d, !5, !62}
!64 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d_array<float, write>", !"air.arg_name", !"t"}
!65 = !{!64, !57, !58}
!66 = !{ptr @write_2d_array, !5, !65}
!67 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture3d<float, write>", !"air.arg_name", !"t"}
!68 = !{!67, !57, !58}
!69 = !{ptr @write_3d, !5, !68}
!70 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texturecube<float, write>", !"air.arg_name", !"t"}
!71 = !{!70, !57, !58}
!72 = !{ptr @write_cube, !5, !71}
!73 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texturecube_array<float, write>", !"air.arg_name", !"t"}
!74 = !{!73, !57, !58}
!75 = !{ptr @write_cube_array, !5, !74}
!76 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture_buffer<float, write>", !"air.arg_name", !"t"}
!77 = !{!76, !57, !58}
!78 = !{ptr @write_buffer, !5, !77}
!79 = !{ptr @write_level_2, !5, !62}
!80 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture2d<uint, read_write>", !"air.arg_name", !"t"}
!81 = !{!80, !57, !58}
!82 = !{ptr @count_2d, !5, !81}
!83 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texturecube_array<uint, read_write>", !"air.arg_name", !"t"}
!84 = !{!83, !57, !58}
!85 = !{ptr @count_cube_array, !5, !84}
!86 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture_buffer<uint, read_write>", !"air.arg_name", !"t"}
!87 = !{!86, !57, !58}
!88 = !{ptr @count_buffer, !5, !87}
!89 = !{i32 2, i32 7, i32 0}
!90 = !{!"air.compile.fast_math_disable"}
