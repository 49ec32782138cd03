/* Reads gmond's XML port to its end, and undoes gzip_output. */
#pragma once

#include "dom0d/sensors/gmond/dump.h"

/* The deadline is on the monotonic clock. */
bool download_dump(int socket, int64_t deadline_us, Dump *dump, GError **error);
