/* Runs the admin's command for each event: in order, one at a time, and never on the event loop. */
#pragma once

#include "controller/store/state.h"

typedef struct Notifier Notifier;

Notifier *notifier_new(void);

/* No shell is involved. The event is in the environment, and its text on standard input. */
void notifier_send(Notifier *notifier, char **command, double timeout, const Event *event);
