#include "dom0d/xen/hotplug.h"

#include "common/files.h"
#include "dom0d/xen/plugs.h"

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/eventfd.h>

static const char NO_SCRIPT[] = "/bin/true";

static const Plug *const all_plugs[] = {&block_plug, &bridge_plug};

typedef struct {
    Device device;
    const Plug *plug;
    char *script; /* to put back; NULL if the device was left to it */
} Claim;

struct Hotplug {
    char *vm; /* the guest's folder in xenstore */
    GPtrArray *plugs;
    Xenstore *store;
    int finished;
    GThread *thread;
    GArray *claims;
    GError *error;
};

static char *script_path(const char *name)
{
    return g_build_filename(SCRIPT_FOLDER, name, NULL);
}

static bool is_as_packaged(const Plug *plug)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (const char *const *name = plug->files; *name; name++) {
        g_autofree char *path = script_path(*name);
        g_autofree char *text = NULL;
        size_t size;
        if (!g_file_get_contents(path, &text, &size, NULL))
            return false;
        g_checksum_update(checksum, (guchar *)text, (gssize)size);
    }
    g_autofree char *folder = plug->hooks ? script_path(plug->hooks) : NULL;
    g_autoptr(GDir) hooks = folder ? g_dir_open(folder, 0, NULL) : NULL;
    return g_str_equal(g_checksum_get_string(checksum), plug->checksum) &&
           !(hooks && g_dir_read_name(hooks));
}

static bool is_known(const Hotplug *hotplug, const char *folder)
{
    for (unsigned i = 0; i < hotplug->claims->len; i++) {
        if (g_str_equal(g_array_index(hotplug->claims, Claim, i).device.folder, folder))
            return true;
    }
    return false;
}

/* `path` is any node under backend/KIND. */
static void consider(Hotplug *hotplug, const Plug *plug, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 5);
    if (g_strv_length(parts) < 4)
        return;
    g_autofree char *folder = g_strjoin("/", parts[0], parts[1], parts[2], parts[3], NULL);
    if (is_known(hotplug, folder))
        return;

    Claim claim = {
        .device = {g_ascii_strtoull(parts[2], NULL, 10), g_ascii_strtoull(parts[3], NULL, 10),
                   g_steal_pointer(&folder), NULL},
        .plug = plug,
    };
    Xenstore *store = hotplug->store;
    g_autofree char *vm = xenstore_read(store, "/local/domain/%u/vm", claim.device.domid);
    g_autofree char *script = xenstore_read(store, "%s/script", claim.device.folder);
    g_autofree char *packaged = script_path(plug->files[0]);
    if (g_strcmp0(vm, hotplug->vm) == 0 && g_strcmp0(script, packaged) == 0 &&
        plug->accept(store, &claim.device) &&
        xenstore_write(store, claim.device.folder, "script", NO_SCRIPT, NULL))
        claim.script = g_steal_pointer(&script);
    g_array_append_val(hotplug->claims, claim);
}

/* All that are waiting are claimed before any is attached, which takes longer. */
static void serve_devices(Hotplug *hotplug)
{
    unsigned first = hotplug->claims->len;
    for (char **event; (event = xs_check_watch(hotplug->store)); free(event)) {
        for (unsigned i = 0; i < hotplug->plugs->len; i++) {
            const Plug *plug = hotplug->plugs->pdata[i];
            if (g_str_equal(event[XS_WATCH_TOKEN], plug->kind))
                consider(hotplug, plug, event[XS_WATCH_PATH]);
        }
    }
    for (unsigned i = first; i < hotplug->claims->len && !hotplug->error; i++) {
        const Claim *claim = &g_array_index(hotplug->claims, Claim, i);
        if (claim->script && claim->plug->attach(hotplug->store, &claim->device, &hotplug->error))
            xenstore_write(hotplug->store, claim->device.folder, "hotplug-status", "connected",
                           &hotplug->error);
    }
}

static void *serve(void *data)
{
    Hotplug *hotplug = data;

    /* Xenstore's own thread starts with the first watch, and inherits this. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    for (unsigned i = 0; i < hotplug->plugs->len; i++) {
        const Plug *plug = hotplug->plugs->pdata[i];
        g_autofree char *path = g_strconcat("backend/", plug->kind, NULL);
        xs_watch(hotplug->store, path, plug->kind);
    }
    struct pollfd sources[] = {{xs_fileno(hotplug->store), POLLIN, 0},
                               {hotplug->finished, POLLIN, 0}};
    while (!sources[1].revents) {
        serve_devices(hotplug);
        poll(sources, G_N_ELEMENTS(sources), -1);
    }
    return NULL;
}

static void claim_clear(void *data)
{
    Claim *claim = data;
    g_free(claim->device.folder);
    g_free(claim->device.target);
    g_free(claim->script);
}

static void hotplug_free(Hotplug *hotplug)
{
    g_clear_pointer(&hotplug->store, xs_close);
    descriptor_close(&hotplug->finished);
    g_array_unref(hotplug->claims);
    g_ptr_array_unref(hotplug->plugs);
    g_clear_error(&hotplug->error);
    g_free(hotplug->vm);
    g_free(hotplug);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hotplug, hotplug_free)

Hotplug *hotplug_begin(const Wire__MoveRecord *move)
{
    g_autoptr(Hotplug) hotplug = g_new(Hotplug, 1);
    *hotplug = (Hotplug){
        .vm = g_strconcat("/vm/", move->order->guest_uuid, NULL),
        .plugs = g_ptr_array_new(),
        .store = xs_open(0),
        .finished = eventfd(0, EFD_CLOEXEC),
        .claims = g_array_new(false, false, sizeof(Claim)),
    };
    g_array_set_clear_func(hotplug->claims, claim_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(all_plugs); i++) {
        if (is_as_packaged(all_plugs[i]))
            g_ptr_array_add(hotplug->plugs, (Plug *)all_plugs[i]);
        else
            g_message("%s is not the script that Lifeboat knows, so it runs during the pause",
                      all_plugs[i]->files[0]);
    }
    if (!hotplug->store || hotplug->finished < 0 || hotplug->plugs->len == 0)
        return NULL;
    hotplug->thread = g_thread_new("hotplug", serve, hotplug);
    return g_steal_pointer(&hotplug);
}

bool hotplug_end(Hotplug *ended, GError **error)
{
    g_autoptr(Hotplug) hotplug = ended;
    if (!hotplug)
        return true;
    eventfd_write(hotplug->finished, 1);
    g_thread_join(hotplug->thread);

    /* A toolstack that gave up has removed the folders, which a write would make again. */
    for (unsigned i = 0; i < hotplug->claims->len; i++) {
        const Claim *claim = &g_array_index(hotplug->claims, Claim, i);
        g_autofree char *script =
            claim->script ? xenstore_read(hotplug->store, "%s/script", claim->device.folder) : NULL;
        if (script)
            xenstore_write(hotplug->store, claim->device.folder, "script", claim->script,
                           hotplug->error ? NULL : &hotplug->error);
    }
    if (!hotplug->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&hotplug->error));
    return false;
}
