/* Holds a source's readings against their normals, a step at a time, and learns from them. */
#pragma once

#include "predictor/host.h"

/* After each row. It does its work when a step is over. */
void learning_advance(HostModel *model, Source *source);

/* Weighs the source's last step again. Writes to nothing but its sensors. */
void learning_judge(const HostModel *model, const Source *source);

/* What the newest readings say of a temperature's climb. */
Blame learning_blame(const HostModel *model, const Source *source, const Sensor *sensor);
