/* Requests to a running rank, from scripts/lab/rank.py. One line each way, for each connection:
 *
 *   light MIB, busy MIB, random MIB   switch the load; replies "ok"
 *   verify                            replies with the number of failed checks of memory
 *   reset                             start a window; replies "ok"
 *   window                            replies "STEPS SECONDS LONGEST_STALL" since then */
#pragma once

void control_listen(int port);

/* Counts a step that has just ended, and answers a request if one waits. */
void control_after_step(double now, double stall);
