/* Tells a warming rack or room from a warming host. */
#pragma once

#include "predictor/predictor.h"

/* It starts as all zeros. */
typedef struct {
    double looked;
    bool is_warm;  /* as a whole */
    bool in_event; /* it or a rack is warm */
    double announced;
    double last_warm;
    GQueue news; /* of RoomEvent */
} Room;

/* Marks each HostModel that shares in an event. */
void room_look(Room *room, const GPtrArray *hosts, double now);

bool room_take_event(Room *room, RoomEvent *event);
