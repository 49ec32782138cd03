#include "controller/backtest/history.h"

bool history_read_rrd(G_GNUC_UNUSED History *history, GPtrArray *folders, GError **error)
{
    return fail(error, "%s is a folder: give a CSV file", (char *)folders->pdata[0]);
}
