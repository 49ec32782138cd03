#include "common/phase.h"

const char *phase_name(Wire__Phase phase)
{
    return wire_enum_name(&wire__phase__descriptor, phase);
}

Wire__Phase phase_from_name(const char *name)
{
    g_autofree char *upper = g_ascii_strup(name ? name : "", -1);
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value_by_name(&wire__phase__descriptor, upper);
    return value ? value->value : WIRE__PHASE__UNKNOWN;
}
