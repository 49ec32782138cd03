/*
 * Freezes a worker at a chosen point of a move, so that a test can break things exactly there.
 * The linker's --wrap puts this between the real code's own calls; no product carries it.
 *
 * A test writes the point's name to `stop-at` in dom0d's state folder. The first worker to get
 * there removes that file, writes its pid to `stopped`, and stops itself. The points are
 * "before PHASE" and "after PHASE" is stored, "sending", "sending capped", "sending suspended",
 * and "begun", which is between libvirt's Begin and Perform.
 */
#include "common/files.h"
#include "common/net.h"
#include "dom0d/hypervisor.h"
#include "dom0d/move/journal.h"
#include "dom0d/move/peer.h"

#include <signal.h>
#include <unistd.h>

__typeof__(journal_store) __real_journal_store, __wrap_journal_store;
__typeof__(peer_write) __real_peer_write, __wrap_peer_write;
__typeof__(net_listen) __real_net_listen, __wrap_net_listen;

/* From the latest record, while this process is sending a guest. */
static const HostSettings *sender_settings;
static const Wire__MoveOrder *sender_order;

static bool is_wanted(const HostSettings *settings, const char *point)
{
    g_autofree char *wanted = file_read_word("%s/stop-at", settings->state_directory);
    return g_strcmp0(wanted, point) == 0;
}

static void stop(const HostSettings *settings)
{
    g_autofree char *request = g_build_filename(settings->state_directory, "stop-at", NULL);
    g_autofree char *answer = g_build_filename(settings->state_directory, "stopped", NULL);
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    if (file_remove(request, NULL) && g_file_set_contents(answer, pid, -1, NULL))
        raise(SIGSTOP);
}

static void pass(const HostSettings *settings, const char *when, Wire__Phase phase)
{
    g_autofree char *point = g_strjoin(" ", when, phase_name(phase), NULL);
    if (is_wanted(settings, point))
        stop(settings);
}

bool __wrap_journal_store(const HostSettings *settings, const Wire__MoveRecord *record,
                          GError **error)
{
    pass(settings, "before", record->phase);
    g_autofree char *full = g_build_filename(settings->state_directory, "disk-is-full", NULL);
    if (g_file_test(full, G_FILE_TEST_EXISTS))
        return fail(error, "the disk is full");
    if (!__real_journal_store(settings, record, error))
        return false;
    pass(settings, "after", record->phase);

    sender_settings = record->phase == WIRE__PHASE__COPYING ? settings : NULL;
    sender_order = record->order;
    return true;
}

/* The worker's own is busy on another thread. */
static Hypervisor *observer(void)
{
    static Hypervisor *hypervisor;
    if (!hypervisor)
        hypervisor = hypervisor_open(sender_settings, NULL);
    return hypervisor;
}

static bool guest_is_suspended(void)
{
    Domain domain;
    return hypervisor_find(observer(), sender_order, &domain, NULL) &&
           domain.state == WIRE__GUEST__STATE__SUSPENDED;
}

static bool guest_is_capped(void)
{
    Domain domain;
    unsigned cap;
    return hypervisor_find(observer(), sender_order, &domain, NULL) &&
           hypervisor_get_cap(observer(), domain.domid, &cap, NULL) && cap > 0;
}

/* Only the shipper calls it from another file. */
bool __wrap_peer_write(Peer *peer, const void *data, size_t size, GError **error)
{
    if (sender_settings &&
        (is_wanted(sender_settings, "sending") ||
         (is_wanted(sender_settings, "sending capped") && guest_is_capped()) ||
         (is_wanted(sender_settings, "sending suspended") && guest_is_suspended())))
        stop(sender_settings);
    return __real_peer_write(peer, data, size, error);
}

int __wrap_net_listen(const char *address, int port, GError **error)
{
    if (sender_settings && is_wanted(sender_settings, "begun"))
        stop(sender_settings);
    return __real_net_listen(address, port, error);
}
