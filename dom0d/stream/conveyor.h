/*
 * Works on parcels with the cores that there are, and passes them on in the order that they came.
 * With one core, all is done in the caller's thread.
 */
#pragma once

#include "dom0d/stream/parcel.h"

typedef struct Conveyor Conveyor;
typedef bool ParcelStep(void *data, Parcel *parcel, GError **error);

/* `prepare` runs on several parcels at once, and `deliver` on one at a time. */
Conveyor *conveyor_new(ParcelStep *prepare, ParcelStep *deliver, void *data);
void conveyor_free(Conveyor *conveyor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conveyor, conveyor_free)

int conveyor_threads(const Conveyor *conveyor);

/* Empty PARCEL_BYTES to fill. Waits until there is one, and gives the same until it is pushed. */
Parcel *conveyor_next(Conveyor *conveyor);

/* Both give the first error of any step. Nothing is delivered after it. */
bool conveyor_push(Conveyor *conveyor, GError **error);
bool conveyor_drain(Conveyor *conveyor, GError **error);
