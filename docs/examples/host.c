/* A host in C: has `metal2vulkan --serve` translate a kernel, and runs it from its reflection.
 *
 *     cc host.c -o host -ljansson -lvulkan
 *     ./host JOB.json
 *
 * docs/hosts.md describes the job, and docs/module-contract.md each step. It runs kernels whose
 * resources are buffers with descriptors and threadgroup memory, on the first Vulkan device. */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <jansson.h>
#include <vulkan/vulkan.h>

extern char **environ;

/* The module contract's specialization ids. */
enum { THREADGROUP_SIZE_ID = 65536, SUBGROUP_SIZE_ID = 65539, HIGH_WORD_OFFSET = 1 << 20 };

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define VK(call) check_result(call, #call)
/* A loop over the array `object[key]`, which may be absent. */
#define FOR_EACH(item, object, key)                                                         \
    for (size_t item##_index = 0; item##_index < length(object, key); item##_index++)       \
        for (json_t *item = json_array_get(json_object_get(object, key), item##_index); item; \
             item = NULL)

static _Noreturn void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("host: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

static void check_result(VkResult result, const char *call) {
    if (result != VK_SUCCESS) fail("%s gave %d", call, result);
}

/* Zeroed memory. The program is short-lived, and frees none of it. */
static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail("out of memory");
    return memory;
}

/* Members of a JSON object. One that is absent or null reads as 0, false or "". */

static size_t length(json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

static json_int_t number(json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static bool flag(json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static const char *text(json_t *object, const char *key) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

/* What the job's `table` has for a Metal index, or NULL. */
static json_t *given(json_t *job, const char *table, json_int_t index) {
    char key[24];
    snprintf(key, sizeof key, "%" JSON_INTEGER_FORMAT, index);
    return json_object_get(json_object_get(job, table), key);
}

/* ---- Translation ---- */

/* Sends one request to a new server, and gives its reply. A real host keeps the server running,
 * and matches replies to requests by their `id`. */
static json_t *translate(json_t *request) {
    int requests[2], replies[2];
    if (pipe(requests) || pipe(replies)) fail("pipe: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, replies[1], STDOUT_FILENO);
    posix_spawn_file_actions_addclose(&actions, requests[1]); /* Or its input would never end. */
    posix_spawn_file_actions_addclose(&actions, replies[0]);
    char *command[] = {"metal2vulkan", "--serve", NULL};
    pid_t server;
    int error = posix_spawnp(&server, command[0], &actions, NULL, command, environ);
    if (error) fail("cannot start %s: %s", command[0], strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    close(requests[0]);
    close(replies[1]);

    signal(SIGPIPE, SIG_IGN);
    FILE *to = fdopen(requests[1], "w"), *from = fdopen(replies[0], "r");
    if (!to || !from) fail("fdopen: %s", strerror(errno));
    if (json_dumpf(request, to, JSON_COMPACT) || fputc('\n', to) < 0 || fflush(to))
        fail("the server takes no request");
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, from) < 0) fail("the server ended without a reply");
    fclose(to);
    fclose(from);
    waitpid(server, NULL, 0);

    json_error_t syntax;
    json_t *reply = json_loads(line, JSON_ALLOW_NUL, &syntax);
    if (!reply) fail("the reply is no JSON: %s", syntax.text);
    json_t *refusal = json_object_get(reply, "error");
    if (refusal)
        fail("%s: %s: %s", text(refusal, "kind"), text(refusal, "cause"), text(refusal, "detail"));
    return reply;
}

static void *decode_base64(const char *digits, size_t *size) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *bytes = allocate(strlen(digits), 1);
    uint32_t bits = 0, held = 0;
    *size = 0;
    for (const char *found; *digits && (found = strchr(alphabet, *digits)); digits++) {
        bits = bits << 6 | (uint32_t)(found - alphabet);
        held += 6;
        if (held >= 8) bytes[(*size)++] = (uint8_t)(bits >> (held -= 8));
    }
    return bytes;
}

/* ---- The device ---- */

/* Where each feature or property that a kernel can need lies, by the reflection's names. */
typedef struct {
    const char *structure, *member;
    VkStructureType type;
    size_t size, offset;
} Member;

#define MEMBER(Name, TYPE, member)                                                \
    {"VkPhysicalDevice" #Name, #member, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, \
     sizeof(VkPhysicalDevice##Name), offsetof(VkPhysicalDevice##Name, member)}
/* A chain holds Vulkan 1.0's features within VkPhysicalDeviceFeatures2. */
#define OF_1_0(member)                                                                  \
    {"VkPhysicalDeviceFeatures", #member, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, \
     sizeof(VkPhysicalDeviceFeatures2), offsetof(VkPhysicalDeviceFeatures2, features.member)}
/* These are in a struct of their own, and also in that of the version which took them in. */
#define OF_1_1(Name, TYPE, member) \
    MEMBER(Name, TYPE, member), MEMBER(Vulkan11Features, VULKAN_1_1_FEATURES, member)
#define OF_1_2(Name, TYPE, member) \
    MEMBER(Name, TYPE, member), MEMBER(Vulkan12Features, VULKAN_1_2_FEATURES, member)
#define OF_1_3(Name, TYPE, member) \
    MEMBER(Name, TYPE, member), MEMBER(Vulkan13Features, VULKAN_1_3_FEATURES, member)
#define FLOAT_CONTROL(member)                                           \
    MEMBER(FloatControlsProperties, FLOAT_CONTROLS_PROPERTIES, member), \
        MEMBER(Vulkan12Properties, VULKAN_1_2_PROPERTIES, member)

static const Member MEMBERS[] = {
    OF_1_0(shaderInt16),
    OF_1_0(shaderInt64),
    OF_1_1(16BitStorageFeatures, 16BIT_STORAGE_FEATURES, storageBuffer16BitAccess),
    OF_1_2(8BitStorageFeatures, 8BIT_STORAGE_FEATURES, storageBuffer8BitAccess),
    OF_1_2(ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES, shaderFloat16),
    OF_1_2(ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES, shaderInt8),
    OF_1_2(ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES, shaderBufferInt64Atomics),
    OF_1_2(ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES, shaderSharedInt64Atomics),
    OF_1_2(ShaderSubgroupExtendedTypesFeatures, SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
           shaderSubgroupExtendedTypes),
    OF_1_3(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES, subgroupSizeControl),
    OF_1_3(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES, computeFullSubgroups),
    MEMBER(ShaderSubgroupUniformControlFlowFeaturesKHR,
           SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR, shaderSubgroupUniformControlFlow),
#ifdef VK_KHR_shader_maximal_reconvergence
    MEMBER(ShaderMaximalReconvergenceFeaturesKHR, SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
           shaderMaximalReconvergence),
#endif
    FLOAT_CONTROL(shaderDenormPreserveFloat16),
    FLOAT_CONTROL(shaderRoundingModeRTEFloat16),
    FLOAT_CONTROL(shaderRoundingModeRTEFloat32),
    FLOAT_CONTROL(shaderSignedZeroInfNanPreserveFloat16),
    FLOAT_CONTROL(shaderSignedZeroInfNanPreserveFloat32),
};

/* The place of a member in the chain that starts at `head`. Its struct is added if it is new. */
static VkBool32 *place_in_chain(void *head, const char *structure, const char *name) {
    const Member *member = MEMBERS;
    while (strcmp(member->structure, structure) || strcmp(member->member, name))
        if (++member == MEMBERS + COUNT(MEMBERS)) fail("%s.%s is unknown here", structure, name);
    VkBaseOutStructure *link = head;
    for (; link->sType != member->type; link = link->pNext) {
        if (!link->pNext) {
            link->pNext = allocate(1, member->size);
            link->pNext->sType = member->type;
        }
    }
    return (VkBool32 *)((char *)link + member->offset);
}

/* Sets each member that the reflection's `list` names, in the chain that starts at `head`. */
static void set_members(void *head, json_t *reflection, const char *list) {
    FOR_EACH(entry, reflection, list) FOR_EACH(name, entry, "members") {
        *place_in_chain(head, text(entry, "struct"), json_string_value(name)) = VK_TRUE;
    }
}

/* Fails unless they are all still set, once the driver has filled in the chain. */
static void check_members(void *head, json_t *reflection, const char *list) {
    FOR_EACH(entry, reflection, list) FOR_EACH(name, entry, "members") {
        if (!*place_in_chain(head, text(entry, "struct"), json_string_value(name)))
            fail("the device lacks %s: translate for its profile", json_string_value(name));
    }
}

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceLimits limits;
    uint32_t family;
    VkDevice device;
    uint32_t subgroup_size; /* The greatest that the pipeline may get. */
    bool requires_subgroup_size;
} Gpu;

/* Finds a subgroup size that suits both the device and the module. */
static void choose_subgroup_size(Gpu *gpu, json_t *reflection) {
    static const char *const OPERATIONS[] = {/* In the order of VkSubgroupFeatureFlagBits. */
        "basic", "vote", "arithmetic", "ballot",
        "shuffle", "shuffle_relative", "clustered", "quad"};
    json_t *request = json_object_get(reflection, "subgroup_request");
    if (!request) return;
    VkPhysicalDeviceSubgroupSizeControlProperties control = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroups = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
        .pNext = flag(request, "require_full_subgroups") ? &control : NULL};
    VkPhysicalDeviceProperties2 head = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroups};
    vkGetPhysicalDeviceProperties2(gpu->physical, &head);

    uint32_t least = subgroups.pNext ? control.minSubgroupSize : subgroups.subgroupSize;
    uint32_t most = subgroups.pNext ? control.maxSubgroupSize : subgroups.subgroupSize;
    uint32_t min_size = number(request, "min_size"), max_size = number(request, "max_size");
    bool can_require = control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
    gpu->requires_subgroup_size = least < min_size || most > max_size;
    gpu->subgroup_size = most < max_size ? most : max_size;
    if (most < min_size || least > max_size || (gpu->requires_subgroup_size && !can_require))
        fail("the device has no subgroups of %u: translate with simd=emulate", min_size);
    FOR_EACH(name, reflection, "subgroup_operations") {
        for (size_t bit = 0; bit < COUNT(OPERATIONS); bit++)
            if (!strcmp(OPERATIONS[bit], json_string_value(name)) &&
                !(subgroups.supportedOperations >> bit & 1))
                fail("the device lacks the subgroup operation %s", OPERATIONS[bit]);
    }
}

static Gpu open_gpu(uint32_t version, json_t *reflection) {
    Gpu gpu = {0};
    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = version};
    VkInstanceCreateInfo instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VK(vkCreateInstance(&instance, NULL, &gpu.instance));
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical) < 0 || !count)
        fail("there is no Vulkan device");
    choose_subgroup_size(&gpu, reflection);

    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    set_members(&properties, reflection, "properties_to_check");
    vkGetPhysicalDeviceProperties2(gpu.physical, &properties);
    if (properties.properties.apiVersion < version) fail("the device's Vulkan is too old");
    check_members(&properties, reflection, "properties_to_check");
    gpu.limits = properties.properties.limits;

    VkPhysicalDeviceFeatures2 offered = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceFeatures2 enabled = offered;
    set_members(&offered, reflection, "features_to_enable");
    vkGetPhysicalDeviceFeatures2(gpu.physical, &offered);
    check_members(&offered, reflection, "features_to_enable");
    set_members(&enabled, reflection, "features_to_enable");

    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, NULL);
    VkQueueFamilyProperties *families = allocate(count, sizeof *families);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, families);
    while (!(families[gpu.family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        if (++gpu.family >= count) fail("the device has no compute queue");
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = gpu.family,
        .queueCount = 1, .pQueuePriorities = &(float){1}};

    const char **extensions = allocate(length(reflection, "required_extensions"), sizeof(char *));
    FOR_EACH(name, reflection, "required_extensions") {
        extensions[name_index] = json_string_value(name);
    }
    VkDeviceCreateInfo device = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &enabled,
        .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
        .enabledExtensionCount = length(reflection, "required_extensions"),
        .ppEnabledExtensionNames = extensions};
    VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
    return gpu;
}

/* ---- Buffers and descriptors ---- */

typedef struct {
    const char *path; /* NULL for a dummy. */
    size_t size;
    void *bytes;
    bool is_written;
    VkDeviceMemory memory;
    VkDescriptorSetLayoutBinding layout;
    VkDescriptorBufferInfo range;
} Buffer;

typedef struct {
    Buffer *buffers;
    uint32_t count;
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
} Resources;

/* Gives `buffer` mapped memory of `size` bytes, all zero. */
static void create_buffer(const Gpu *gpu, Buffer *buffer, VkDeviceSize size) {
    VkBufferCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    VK(vkCreateBuffer(gpu->device, &create, NULL, &buffer->range.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer->range.buffer, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t type = 0; /* Vulkan promises every buffer such a type. */
    while (!(needs.memoryTypeBits >> type & 1) || wanted & ~memory.memoryTypes[type].propertyFlags)
        type++;
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = type};
    VK(vkAllocateMemory(gpu->device, &allocation, NULL, &buffer->memory));
    VK(vkBindBufferMemory(gpu->device, buffer->range.buffer, buffer->memory, 0));
    VK(vkMapMemory(gpu->device, buffer->memory, 0, size, 0, &buffer->bytes));
    memset(buffer->bytes, 0, size);
}

/* The buffer for one of the reflection's bindings, filled from the job's file. */
static Buffer load_buffer(const Gpu *gpu, json_t *job, json_t *binding) {
    json_int_t index = number(binding, "metal_index");
    Buffer buffer = {.path = json_string_value(given(job, "buffers", index))};
    if (!buffer.path && !flag(binding, "unused") && !flag(binding, "optional"))
        fail("the job has no file for buffer %d (%s)", (int)index, text(binding, "name"));
    FILE *file = NULL;
    struct stat status = {.st_size = number(binding, "declared_size")};
    if (buffer.path && (!(file = fopen(buffer.path, "rb")) || fstat(fileno(file), &status)))
        fail("%s: %s", buffer.path, strerror(errno));
    buffer.size = status.st_size;
    if (status.st_size < number(binding, "declared_size") && !flag(binding, "optional"))
        fail("%s is shorter than a %s", buffer.path, text(binding, "type_name"));

    bool is_uniform = !strcmp(text(binding, "descriptor_type"), "uniform_buffer");
    VkDeviceSize padded = buffer.size ? (buffer.size + 15) / 16 * 16 : 16;
    VkDeviceSize reach = number(binding, is_uniform ? "uniform_bytes" : "max_bytes");
    if (!is_uniform && (padded > reach || padded > gpu->limits.maxStorageBufferRange))
        fail("%s is too long for a storage buffer", buffer.path);
    buffer.range.range = padded < reach ? padded : reach;
    buffer.layout = (VkDescriptorSetLayoutBinding){
        .binding = number(json_object_get(binding, "descriptor"), "binding"),
        .descriptorType =
            is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    create_buffer(gpu, &buffer, padded);
    if (file && (fread(buffer.bytes, 1, buffer.size, file) < buffer.size || fclose(file)))
        fail("cannot read %s", buffer.path);
    return buffer;
}

static Resources bind_buffers(const Gpu *gpu, json_t *job, json_t *reflection) {
    Resources all = {.buffers = allocate(length(reflection, "bindings"), sizeof(Buffer))};
    FOR_EACH(binding, reflection, "bindings") {
        json_t *descriptor = json_object_get(binding, "descriptor");
        const char *kind = text(binding, "kind");
        if (!strcmp(kind, "ThreadgroupBuffer")) continue;
        if (json_is_null(descriptor) && flag(binding, "unused")) continue;
        if (strcmp(kind, "Buffer") || json_is_null(descriptor) || number(descriptor, "set"))
            fail("%s %s is no buffer with a descriptor in set 0", kind, text(binding, "name"));
        Buffer *buffer = all.buffers, *end = all.buffers + all.count;
        while (buffer < end && buffer->layout.binding != number(descriptor, "binding")) buffer++;
        if (buffer == end) /* Otherwise it shares its slot with an earlier argument. */
            all.buffers[all.count++] = load_buffer(gpu, job, binding);
        buffer->is_written |= strcmp(text(binding, "access"), "read") != 0;
    }

    VkDescriptorSetLayoutBinding *bindings = allocate(all.count, sizeof *bindings);
    for (uint32_t n = 0; n < all.count; n++) bindings[n] = all.buffers[n].layout;
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = all.count,
        .pBindings = bindings};
    VK(vkCreateDescriptorSetLayout(gpu->device, &layout, NULL, &all.layout));
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, all.count + 1},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, all.count + 1}};
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
        .poolSizeCount = COUNT(sizes), .pPoolSizes = sizes};
    VK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &all.pool));
    VkDescriptorSetAllocateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = all.pool,
        .descriptorSetCount = 1, .pSetLayouts = &all.layout};
    VK(vkAllocateDescriptorSets(gpu->device, &set, &all.set));
    for (uint32_t n = 0; n < all.count; n++) {
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = all.set,
            .dstBinding = bindings[n].binding, .descriptorCount = 1,
            .descriptorType = bindings[n].descriptorType, .pBufferInfo = &all.buffers[n].range};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    return all;
}

/* Writes each buffer that the kernel may have changed to its file's name with `.out` added. */
static void save_buffers(const Resources *all) {
    for (const Buffer *buffer = all->buffers; buffer < all->buffers + all->count; buffer++) {
        if (!buffer->path || !buffer->is_written) continue;
        char *path = allocate(strlen(buffer->path) + sizeof ".out", 1);
        FILE *file = fopen(strcat(strcpy(path, buffer->path), ".out"), "wb");
        if (!file || fwrite(buffer->bytes, 1, buffer->size, file) < buffer->size || fclose(file))
            fail("%s: %s", path, strerror(errno));
    }
}

/* ---- Specialization constants ---- */

/* A value for each of the reflection's `specialization_constants`, in that order. */
typedef struct {
    json_t *reflection;
    uint64_t *bits;
} Constants;

static json_int_t contract_id(json_t *constant) {
    return number(constant, json_object_get(constant, "contract_id") ? "contract_id" : "id");
}

/* Sets a constant by its number in the module contract, if the module declares it. */
static void set_by_contract_id(Constants *constants, json_int_t id, uint64_t bits) {
    FOR_EACH(each, constants->reflection, "specialization_constants") {
        if (contract_id(each) == id) constants->bits[each_index] = bits;
    }
}

/* Sets one by the id that the reflection gives for it, with its high word if that is apart. */
static void set_by_id(Constants *constants, json_t *id, uint64_t bits) {
    FOR_EACH(each, constants->reflection, "specialization_constants") {
        if (json_equal(json_object_get(each, "id"), id)) {
            constants->bits[each_index] = bits;
            set_by_contract_id(constants, contract_id(each) + HIGH_WORD_OFFSET, bits >> 32);
        }
    }
}

static Constants constants_of_job(const Gpu *gpu, json_t *job, json_t *reflection) {
    size_t count = length(reflection, "specialization_constants");
    Constants constants = {reflection, allocate(count, sizeof(uint64_t))};
    FOR_EACH(each, reflection, "specialization_constants") {
        constants.bits[each_index] = number(each, "default");
    }
    FOR_EACH(constant, reflection, "function_constants") {
        json_t *lanes = given(job, "constants", number(constant, "index"));
        if (!lanes) continue;
        if (json_array_size(lanes) != length(constant, "specialization_ids"))
            fail("%s is baked, or has another number of lanes", text(constant, "name"));
        FOR_EACH(id, constant, "specialization_ids") {
            json_t *lane = json_array_get(lanes, id_index);
            if (!json_is_integer(lane)) fail("give %s as integer bits", text(constant, "name"));
            set_by_id(&constants, id, json_integer_value(lane));
        }
        set_by_id(&constants, json_object_get(constant, "defined_specialization_id"), VK_TRUE);
    }
    FOR_EACH(binding, reflection, "bindings") {
        json_t *id = json_object_get(binding, "specialization_id");
        json_t *bytes = given(job, "threadgroup_bytes", number(binding, "metal_index"));
        if (bytes) set_by_id(&constants, id, json_integer_value(bytes));
    }
    if (gpu->subgroup_size) set_by_contract_id(&constants, SUBGROUP_SIZE_ID, gpu->subgroup_size);
    return constants;
}

static VkPipeline create_pipeline(const Gpu *gpu, VkShaderModule module, VkPipelineLayout layout,
                                  const Constants *constants) {
    json_t *reflection = constants->reflection;
    size_t count = length(reflection, "specialization_constants");
    VkSpecializationMapEntry *entries = allocate(count, sizeof *entries);
    FOR_EACH(each, reflection, "specialization_constants") { /* The low bytes come first. */
        entries[each_index] = (VkSpecializationMapEntry){
            number(each, "id"), each_index * sizeof(uint64_t), number(each, "size")};
    }
    VkSpecializationInfo values = {count, entries, count * sizeof(uint64_t), constants->bits};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = gpu->subgroup_size};
    bool is_full = flag(json_object_get(reflection, "subgroup_request"), "require_full_subgroups");
    VkComputePipelineCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
        .stage = {
            .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            .pNext = gpu->requires_subgroup_size ? &size : NULL,
            .flags = is_full ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
            .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main",
            .pSpecializationInfo = &values}};
    VkPipeline pipeline;
    VK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &create, NULL, &pipeline));
    return pipeline;
}

/* ---- dispatchThreads ---- */

/* Reads one to three positive numbers of the job. Those that are missing are 1. */
static void read_extent(json_t *job, const char *key, uint32_t extent[3]) {
    if (length(job, key) < 1 || length(job, key) > 3) fail("%s takes one to three numbers", key);
    extent[0] = extent[1] = extent[2] = 1;
    FOR_EACH(item, job, key) {
        json_int_t value = json_integer_value(item);
        if (value < 1 || value > UINT32_MAX) fail("%s takes positive numbers", key);
        extent[item_index] = value;
    }
}

static void push(VkCommandBuffer commands, VkPipelineLayout layout, json_t *reflection,
                 const char *name, const uint32_t value[3]) {
    FOR_EACH(each, reflection, "push_constants") {
        if (!strcmp(text(each, "name"), name))
            vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT,
                               number(each, "offset"), number(each, "size"), value);
    }
}

/* Covers the job's grid with up to eight dispatches, and waits for them. */
static void dispatch_threads(const Gpu *gpu, json_t *job, json_t *reflection, VkShaderModule module,
                             const Resources *resources) {
    uint32_t threads[3], threadgroup[3];
    read_extent(job, "threads", threads);
    read_extent(job, "threadgroup", threadgroup);
    Constants constants = constants_of_job(gpu, job, reflection);

    VkPushConstantRange pushed = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    FOR_EACH(each, reflection, "push_constants") {
        pushed.size = number(each, "offset") + number(each, "size");
    }
    VkPipelineLayoutCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
        .pSetLayouts = &resources->layout, .pushConstantRangeCount = 1,
        .pPushConstantRanges = &pushed};
    VkPipelineLayout layout;
    VK(vkCreatePipelineLayout(gpu->device, &create, NULL, &layout));

    VkCommandPoolCreateInfo pool_create = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = gpu->family};
    VkCommandPool pool;
    VK(vkCreateCommandPool(gpu->device, &pool_create, NULL, &pool));
    VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
        .commandBufferCount = 1};
    VkCommandBuffer commands;
    VK(vkAllocateCommandBuffers(gpu->device, &allocation, &commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer(commands, &begin));
    VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    vkCmdBindDescriptorSets(commands, compute, layout, 0, 1, &resources->set, 0, NULL);
    push(commands, layout, reflection, "threads_per_grid", threads);
    push(commands, layout, reflection, "threads_per_threadgroup", threadgroup);

    /* Each bit of `part` picks, for one axis, the partial threadgroup instead of the whole ones. */
    VkPipeline pipelines[8] = {VK_NULL_HANDLE};
    for (size_t part = 0; part < COUNT(pipelines); part++) {
        uint32_t count[3], first[3];
        bool is_empty = false;
        for (int axis = 0; axis < 3; axis++) {
            uint32_t whole = threads[axis] / threadgroup[axis];
            bool is_rest = part >> axis & 1;
            uint32_t size = is_rest ? threads[axis] % threadgroup[axis] : threadgroup[axis];
            count[axis] = is_rest ? 1 : whole;
            first[axis] = is_rest ? whole : 0;
            is_empty |= !size || !count[axis];
            set_by_contract_id(&constants, THREADGROUP_SIZE_ID + axis, size);
        }
        if (is_empty) continue;
        pipelines[part] = create_pipeline(gpu, module, layout, &constants);
        vkCmdBindPipeline(commands, compute, pipelines[part]);
        push(commands, layout, reflection, "first_threadgroup", first);
        vkCmdDispatch(commands, count[0], count[1], count[2]);
    }

    VkMemoryBarrier to_host = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &to_host, 0, NULL, 0, NULL);
    VK(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(gpu->device, gpu->family, 0, &queue);
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
        .pCommandBuffers = &commands};
    VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(queue));

    vkDestroyCommandPool(gpu->device, pool, NULL);
    for (size_t n = 0; n < COUNT(pipelines); n++)
        vkDestroyPipeline(gpu->device, pipelines[n], NULL);
    vkDestroyPipelineLayout(gpu->device, layout, NULL);
}

int main(int argc, char **argv) {
    if (argc != 2) fail("usage: host JOB.json");
    json_error_t syntax;
    json_t *job = json_load_file(argv[1], 0, &syntax);
    if (!job) fail("%s: %s", argv[1], syntax.text);
    unsigned minor = 3;
    if (json_object_get(job, "vulkan") && sscanf(text(job, "vulkan"), "1.%u", &minor) != 1)
        fail("vulkan takes a version, such as \"1.1\"");
    if (!json_is_object(json_object_get(job, "request"))) fail("the job has no request");

    json_t *reply = translate(json_object_get(job, "request"));
    json_t *reflection = json_object_get(reply, "reflection");
    if (!length(reflection, "push_constants"))
        fail("the request must be for a kernel, with the option dispatch_threads");
    Gpu gpu = open_gpu(VK_MAKE_API_VERSION(0, 1, minor, 0), reflection);
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    code.pCode = decode_base64(text(reply, "spirv"), &code.codeSize);
    VkShaderModule module;
    VK(vkCreateShaderModule(gpu.device, &code, NULL, &module));
    Resources resources = bind_buffers(&gpu, job, reflection);
    dispatch_threads(&gpu, job, reflection, module, &resources);
    save_buffers(&resources);

    for (uint32_t n = 0; n < resources.count; n++) {
        vkDestroyBuffer(gpu.device, resources.buffers[n].range.buffer, NULL);
        vkFreeMemory(gpu.device, resources.buffers[n].memory, NULL);
    }
    vkDestroyDescriptorPool(gpu.device, resources.pool, NULL);
    vkDestroyDescriptorSetLayout(gpu.device, resources.layout, NULL);
    vkDestroyShaderModule(gpu.device, module, NULL);
    vkDestroyDevice(gpu.device, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    return 0;
}
