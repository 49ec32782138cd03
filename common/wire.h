/* Owning, copying and framing the messages of wire.proto. */
#pragma once

#include "common/error.h"
#include "common/wire.pb-c.h"

struct evbuffer;

enum {
    WIRE_VERSION = 1,
    WIRE_MAX_MESSAGE = 1 << 20,
    WIRE_MAX_SENSORS = 2048, /* in one source */
};

/* Frees a message and all that it points to, whether unpacked or built with g_malloc. */
void wire_free(void *message);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__Catalog, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__ControllerMessage, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__Definition, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__Guest, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__HostMessage, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__HostState, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__Inventory, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__MoveOrder, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__MoveRecord, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__Offer, wire_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wire__PeerMessage, wire_free)

/* An empty message on the heap. */
void *wire_new(const ProtobufCMessageDescriptor *type);
void *wire_copy(const void *message);
bool wire_equal(const void *one, const void *other); /* either may be NULL */
GBytes *wire_pack(const void *message);

/* Every string in the result is valid UTF-8. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, const void *data, size_t size,
                  GError **error);

/* Replaces a string field of a message on the heap with a copy of text. */
void wire_set_string(char **field, const char *text);

/* Adds to a repeated field of a message on the heap, which takes the value. */
#define WIRE_APPEND(message, field, value) \
    ((message)->field = \
         g_realloc_n((message)->field, (message)->n_##field + 1, sizeof *(message)->field), \
     (message)->field[(message)->n_##field++] = (value))

/* In lower case; "unknown" for a value from a later version. */
const char *wire_enum_name(const ProtobufCEnumDescriptor *type, int number);

bool wire_check_version(uint32_t version, const char *speaker, GError **error);
bool wire_check_size(size_t size, GError **error);

/* On a connection, each message follows its length as 32 big-endian bits. */
void wire_put(struct evbuffer *output, const void *message);

/* Returns NULL without an error while the next message is incomplete. */
void *wire_take(struct evbuffer *input, const ProtobufCMessageDescriptor *type, GError **error);
