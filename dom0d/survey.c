#include "dom0d/survey.h"

#include "common/process.h"
#include "common/text.h"
#include "dom0d/hypervisor.h"
#include "dom0d/move/journal.h"

/* A guest that has just been started takes up its devices through xenstore, and goes first. */
static const double COURTESY_SECONDS = 5;
static const double POLL_SECONDS = 0.2;

struct Surveyor {
    const HostSettings *settings;
    double interval;
    Hypervisor *hypervisor;
    Wire__Inventory *inventory; /* the latest, with the time and the phases that it was taken at */
    double taken;
    char *phases;
};

Surveyor *surveyor_new(const HostSettings *settings, double interval)
{
    return g_memdup2(&(Surveyor){.settings = settings, .interval = interval}, sizeof(Surveyor));
}

void survey_add_fault(Wire__HostState *state, const char *source, const char *text)
{
    Wire__Fault *fault = wire_new(&wire__fault__descriptor);
    wire_set_string(&fault->source, source);
    wire_set_string(&fault->text, text);
    WIRE_APPEND(state, faults, fault);
}

static bool is_waking_a_guest(const HostSettings *settings, const GPtrArray *records)
{
    for (unsigned i = 0; i < records->len; i++) {
        const Wire__MoveRecord *record = records->pdata[i];
        if ((record->phase == WIRE__PHASE__STARTING || record->phase == WIRE__PHASE__STARTED) &&
            journal_age(settings, record->order->id) < COURTESY_SECONDS)
            return true;
    }
    return false;
}

static GPtrArray *read_journal(const HostSettings *settings, GError **error)
{
    for (double end = monotonic_seconds() + COURTESY_SECONDS;;) {
        g_autoptr(GPtrArray) records = journal_load_all(settings, error);
        if (*error || !is_waking_a_guest(settings, records) || monotonic_seconds() > end)
            return g_steal_pointer(&records);
        g_usleep(POLL_SECONDS * G_USEC_PER_SEC);
    }
}

/* Returns a text that changes when a move comes, goes or enters another phase. */
static char *add_moves(Wire__HostState *state, const HostSettings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) records = read_journal(settings, &error);
    if (error)
        survey_add_fault(state, "journal", error->message);
    GString *phases = g_string_new(NULL);
    for (unsigned i = 0; i < records->len; i++) {
        const Wire__MoveRecord *record = records->pdata[i];
        Wire__MoveReport *report = wire_new(&wire__move_report__descriptor);
        wire_set_string(&report->id, record->order->id);
        wire_set_string(&report->reason, record->reason);
        report->phase = record->phase;
        report->progress = journal_progress(settings, record->order->id);
        report->copied_bytes = report->progress ? report->progress->copied_bytes : 0;
        WIRE_APPEND(state, moves, report);
        g_string_append_printf(phases, "%s %d ", report->id, report->phase);
    }
    return g_string_free(phases, false);
}

static bool take_inventory(Surveyor *surveyor, GError **error)
{
    surveyor->taken = monotonic_seconds();
    g_clear_pointer(&surveyor->inventory, wire_free);
    if (!surveyor->hypervisor)
        surveyor->hypervisor = hypervisor_open(surveyor->settings, error);
    if (surveyor->hypervisor)
        surveyor->inventory = hypervisor_inventory(surveyor->hypervisor, error);
    if (surveyor->inventory)
        surveyor->inventory->can_steer = true;
    else
        g_clear_pointer(&surveyor->hypervisor, hypervisor_close);
    return surveyor->inventory != NULL;
}

/* A move reports its progress every second, and has better uses for dom0's time. */
Wire__HostState *surveyor_take(Surveyor *surveyor)
{
    Wire__HostState *state = wire_new(&wire__host_state__descriptor);
    g_autofree char *phases = add_moves(state, surveyor->settings);
    bool only_progress = !text_replace(&surveyor->phases, phases) && state->n_moves > 0 &&
                         monotonic_seconds() < surveyor->taken + surveyor->interval;
    g_autoptr(GError) error = NULL;
    if ((only_progress && surveyor->inventory) || take_inventory(surveyor, &error))
        state->inventory = wire_copy(surveyor->inventory);
    else
        survey_add_fault(state, "hypervisor", error->message);
    return state;
}
