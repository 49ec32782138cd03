/* Moves normals between a host's sensors and its Lessons. */
#pragma once

#include "predictor/host.h"

/* Gives a new sensor the normal that was stored for it, if there is one. */
void lessons_claim(HostModel *model, const Source *source, Sensor *sensor);

/* Keeps the normal of a sensor that is leaving, in case it returns. */
void lessons_shelve(HostModel *model, const Source *source, const Sensor *sensor);
