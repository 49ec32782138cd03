#include "common/wire.h"

#include <event2/buffer.h>

void wire_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

void *wire_new(const ProtobufCMessageDescriptor *type)
{
    void *message = g_malloc(type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

GBytes *wire_pack(const void *message)
{
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}

void *wire_copy(const void *message)
{
    g_autoptr(GBytes) packed = wire_pack(message);
    return protobuf_c_message_unpack(((const ProtobufCMessage *)message)->descriptor, NULL,
                                     g_bytes_get_size(packed), g_bytes_get_data(packed, NULL));
}

bool wire_equal(const void *one, const void *other)
{
    if (!one || !other)
        return one == other;
    g_autoptr(GBytes) first = wire_pack(one);
    g_autoptr(GBytes) second = wire_pack(other);
    return g_bytes_equal(first, second);
}

void wire_set_string(char **field, const char *text)
{
    char *copy = g_strdup(text ? text : "");
    if (*field != protobuf_c_empty_string)
        g_free(*field);
    *field = copy;
}

/* protobuf-c leaves strings unchecked, and they end up in JSON, SQL and terminals. */
static void mend_text(ProtobufCMessage *message) /* NOLINT(misc-no-recursion): no type nests */
{
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF &&
            G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) != field->id)
            continue;

        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t count = repeated ? G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) : 1;
        void **items = G_STRUCT_MEMBER_P(message, field->offset);
        if (repeated)
            items = *items;
        for (size_t i = 0; i < count && items[i]; i++) {
            if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
                mend_text(items[i]);
            } else if (!g_utf8_validate(items[i], -1, NULL)) {
                g_autofree char *broken = items[i];
                items[i] = g_utf8_make_valid(broken, -1);
            }
        }
    }
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, const void *data, size_t size,
                  GError **error)
{
    ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, size, data);
    if (message)
        mend_text(message);
    else
        fail(error, "malformed %s", type->short_name);
    return message;
}

const char *wire_enum_name(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    g_autofree char *name = g_ascii_strdown(value ? value->name : "unknown", -1);
    return g_intern_string(name);
}

bool wire_check_version(uint32_t version, const char *speaker, GError **error)
{
    return version == WIRE_VERSION ||
           fail(error, "%s speaks protocol version %u, not %d: upgrade the older end", speaker,
                version, WIRE_VERSION);
}

bool wire_check_size(size_t size, GError **error)
{
    return size <= WIRE_MAX_MESSAGE ||
           fail(error, "a message of %zu bytes is over the limit of %d", size, WIRE_MAX_MESSAGE);
}

void wire_put(struct evbuffer *output, const void *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint32_t length = GUINT32_TO_BE(size);
    struct evbuffer_iovec space;
    if (evbuffer_reserve_space(output, sizeof length + size, &space, 1) != 1)
        g_error("out of memory");
    memcpy(space.iov_base, &length, sizeof length);
    protobuf_c_message_pack(message, (uint8_t *)space.iov_base + sizeof length);
    space.iov_len = sizeof length + size;
    evbuffer_commit_space(output, &space, 1);
}

void *wire_take(struct evbuffer *input, const ProtobufCMessageDescriptor *type, GError **error)
{
    uint32_t length;
    if (evbuffer_copyout(input, &length, sizeof length) != sizeof length)
        return NULL;
    size_t size = GUINT32_FROM_BE(length);
    if (!wire_check_size(size, error) || evbuffer_get_length(input) < sizeof length + size)
        return NULL;

    const uint8_t *frame = evbuffer_pullup(input, sizeof length + size);
    void *message = wire_unpack(type, frame + sizeof length, size, error);
    evbuffer_drain(input, sizeof length + size);
    return message;
}
