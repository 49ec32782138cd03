/* Jansson, with scoped clean-up and short forms for what is read and written most. */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* NULL if the member is absent or not a string. */
static inline const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* 0 if the member is absent or not a number. */
static inline double json_figure(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline json_t *json_real_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static inline json_t *json_string_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

typedef struct {
    const char *key;
    json_t *value;
} JsonMember;

/* For objects too long to read as a json_pack(). Takes the values. */
static inline json_t *json_object_of(const JsonMember *members, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

#define JSON_OBJECT_OF(members) json_object_of(members, G_N_ELEMENTS(members))
