// Written for this project: what a GLSL author would write for the algorithms of four MLX kernels.
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x_id = 65536, local_size_y_id = 65537, local_size_z_id = 65538) in;
