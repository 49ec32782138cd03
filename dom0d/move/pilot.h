/* Steers the copying of a guest's memory: follows the controller's latest order, and reports. */
#pragma once

#include "dom0d/move/passes.h"
#include "dom0d/move/worker.h"

typedef struct {
    Worker *worker;
    Shipper *shipper;
    Passes passes;
    Wire__MoveOrder *order; /* the latest */
    double order_read;
    double deadline; /* 0 for none */
    double began;
    double next_report;
    unsigned cap; /* that the move has set; 0 for none */
    bool cap_lifted;
    bool committed; /* it is past any hold */
} Pilot;

/* Until the toolstack closes its end. Only it knows whether that was success. */
bool pilot_fly(Worker *worker, Watch *watch, int toolstack, Shipper *shipper, GError **error);

/* ---- For stage.c ---- */

/* Fails if the move is called off. */
bool pilot_read_order(Pilot *pilot, GError **error);
void pilot_report(Pilot *pilot);

/* Holds the stream for as long as the order is to stage. Fails if the stage is void. */
bool stage_hold(Pilot *pilot, GError **error);
