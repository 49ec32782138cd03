/* After a repair, a host learns nothing until it has done well under load. */
#pragma once

#include "predictor/host.h"

/* After each step of a host that is on probation. */
void probation_review(HostModel *model, const Source *source, double elapsed);
