/*
 * A hypervisor made of files, for system tests that take seconds. tests/system/standin.py is its
 * other half. Beside dom0d's state folder:
 *
 *   xen/host.json          the inventory, without guests; also "broken", a list of failing calls
 *   xen/boot_id
 *   xen/domains/UUID       a guest; UUID.memory is its memory. If it is "busy", it keeps rewriting
 *                          the second half of that, unless it has a "cap" under its "own_cap"
 *   xen/definitions/UUID   its definition; xen/autostart/UUID exists if it starts at boot
 *   ../running/UUID        shared by all hosts: names the host that runs the guest
 *   ../violations          a line for each time that a guest ran twice
 */
#include "dom0d/hypervisor.h"

#include "common/files.h"
#include "common/json.h"
#include "common/text.h"
#include "dom0d/move/storage.h"
#include "tests/standin/xen_stream.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BATCH = 64,
    LIVE_PASSES = 5,
};

struct Hypervisor {
    const HostSettings *settings;
    char *home;
    const Wire__MoveRecord *move;
    int stream;
    bool live;
    GThread *transfer;
};

static char *path_of(Hypervisor *self, const char *folder, const char *name)
{
    return g_build_filename(self->home, folder, name, NULL);
}

static json_t *load(Hypervisor *self, const char *folder, const char *name)
{
    g_autofree char *path = path_of(self, folder, name);
    return json_load_file(path, 0, NULL);
}

static void store(Hypervisor *self, const char *folder, const char *name, const char *text)
{
    g_autofree char *path = path_of(self, folder, name);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static bool erase(Hypervisor *self, const char *folder, const char *name)
{
    g_autofree char *path = path_of(self, folder, name);
    return unlink(path) == 0;
}

static bool works(Hypervisor *self, const char *call, GError **error)
{
    g_autoptr(json_t) host = load(self, "xen", "host.json");
    size_t i;
    json_t *broken;
    json_array_foreach (json_object_get(host, "broken"), i, broken) {
        if (g_str_equal(json_string_value(broken), call))
            return fail(error, "the stand-in cannot %s", call);
    }
    return true;
}

Hypervisor *hypervisor_open(const HostSettings *settings, GError **error G_GNUC_UNUSED)
{
    Hypervisor *self = g_new0(Hypervisor, 1);
    self->settings = settings;
    self->home = g_path_get_dirname(settings->state_directory);
    return self;
}

void hypervisor_close(Hypervisor *self)
{
    g_free(self->home);
    g_free(self);
}

char *hypervisor_boot_id(const HostSettings *settings)
{
    return file_read_word("%s/../xen/boot_id", settings->state_directory);
}

bool hypervisor_keep(Hypervisor *self G_GNUC_UNUSED, const char *uuid G_GNUC_UNUSED, GError **error)
{
    return fail(error, "the stand-in's guests need no keeper");
}

/* ---- Looking ---- */

static void read_texts(const json_t *object, const char *key, char ***texts, size_t *count)
{
    json_t *list = json_object_get(object, key);
    *texts = g_new(char *, *count = json_array_size(list));
    for (size_t i = 0; i < *count; i++)
        (*texts)[i] = g_strdup(json_string_value(json_array_get(list, i)));
}

static void read_numbers(const json_t *object, const char *key, uint32_t **numbers, size_t *count)
{
    json_t *list = json_object_get(object, key);
    *numbers = g_new(uint32_t, *count = json_array_size(list));
    for (size_t i = 0; i < *count; i++)
        (*numbers)[i] = json_integer_value(json_array_get(list, i));
}

static Wire__Guest__State state_of(const json_t *domain)
{
    static const char *const states[] = {"running", "paused", "suspended", NULL};
    return text_index(states, json_text(domain, "state"), WIRE__GUEST__STATE__STOPPED);
}

static Wire__Guest *read_guest(Hypervisor *self, const json_t *domain)
{
    Wire__Guest *guest = wire_new(&wire__guest__descriptor);
    wire_set_string(&guest->uuid, json_text(domain, "uuid"));
    wire_set_string(&guest->name, json_text(domain, "name"));
    wire_set_string(&guest->type, "pvh");
    wire_set_string(&guest->obstacle, json_text(domain, "obstacle"));
    guest->state = state_of(domain);
    guest->must_stop = json_flag(domain, "must_stop");
    guest->memory_mib = guest->held_mib = json_figure(domain, "memory_mib");
    guest->vcpus = json_figure(domain, "vcpus");
    read_numbers(domain, "pinned_cpus", &guest->pinned_cpus, &guest->n_pinned_cpus);
    read_texts(domain, "bridges", &guest->bridges, &guest->n_bridges);

    g_autoptr(GError) obstacle = NULL;
    const char *disk = json_text(domain, "disk");
    if (disk)
        g_free(storage_identity(&self->settings->migration, disk, json_flag(domain, "writable"),
                                &obstacle));
    if (obstacle)
        wire_set_string(&guest->obstacle, obstacle->message);
    return guest;
}

Wire__Inventory *hypervisor_inventory(Hypervisor *self, GError **error)
{
    if (!works(self, "list", error))
        return NULL;
    g_autoptr(json_t) host = load(self, "xen", "host.json");
    Wire__Inventory *inventory = wire_new(&wire__inventory__descriptor);
    inventory->xen_major = 4;
    inventory->xen_minor = 17;
    inventory->cpus = json_figure(host, "cpus");
    inventory->free_memory_mib = inventory->memory_mib = json_figure(host, "memory_mib");
    read_texts(host, "bridges", &inventory->bridges, &inventory->n_bridges);
    WIRE_APPEND(inventory, guest_types, g_strdup("pvh"));
    WIRE_APPEND(inventory, toolstacks, WIRE__TOOLSTACK__XL);

    g_autofree char *folder = path_of(self, "xen", "domains");
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autoptr(json_t) domain =
            g_uuid_string_is_valid(name) ? load(self, "xen/domains", name) : NULL;
        if (!domain)
            continue;
        WIRE_APPEND(inventory, guests, read_guest(self, domain));
        inventory->free_memory_mib -=
            MIN(inventory->free_memory_mib, json_figure(domain, "memory_mib"));
    }
    return inventory;
}

bool hypervisor_free_memory(Hypervisor *self, uint64_t *mib, GError **error)
{
    g_autoptr(Wire__Inventory) inventory = hypervisor_inventory(self, error);
    *mib = inventory ? inventory->free_memory_mib : 0;
    return inventory != NULL;
}

bool hypervisor_find(Hypervisor *self, const Wire__MoveOrder *order, Domain *found, GError **error)
{
    g_autoptr(json_t) domain = load(self, "xen/domains", order->guest_uuid);
    *found = (Domain){domain != NULL, json_figure(domain, "domid"), state_of(domain), false};
    return works(self, "list", error);
}

/* ---- Changing ---- */

static void report_violation(Hypervisor *self, const char *uuid, const char *what)
{
    g_autofree char *path = path_of(self, "..", "violations");
    auto_close int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dprintf(file, "%s %s on %s\n", uuid, what, self->home);
}

static void set_state(Hypervisor *self, json_t *domain, const char *state)
{
    const char *uuid = json_text(domain, "uuid");
    g_autofree char *token = path_of(self, "../running", uuid);
    if (g_str_equal(state, "running") && symlink(self->home, token) < 0) {
        g_autofree char *runner = g_file_read_link(token, NULL);
        if (g_strcmp0(runner, self->home) != 0)
            report_violation(self, uuid, "ran a second time");
    }
    bool stopping =
        state_of(domain) == WIRE__GUEST__STATE__RUNNING && g_str_equal(state, "suspended");
    json_object_set_new(domain, "state", json_string(state));
    g_autofree char *text = json_dumps(domain, 0);
    store(self, "xen/domains", uuid, text);
    if (stopping)
        unlink(token);
}

/* A cap may be set while the sending thread suspends the guest. */
G_LOCK_DEFINE_STATIC(domains);

static bool change_state(Hypervisor *self, const Wire__MoveRecord *move, const char *state)
{
    G_LOCK(domains);
    g_autoptr(json_t) domain = load(self, "xen/domains", move->order->guest_uuid);
    if (domain)
        set_state(self, domain, state);
    G_UNLOCK(domains);
    return domain != NULL;
}

static char *memory_path(Hypervisor *self, const Wire__MoveRecord *move)
{
    g_autofree char *name = g_strconcat(move->order->guest_uuid, ".memory", NULL);
    return path_of(self, "xen/domains", name);
}

static Wire__Offer *describe(Hypervisor *self, const Wire__MoveRecord *move, GError **error)
{
    const char *uuid = move->order->guest_uuid;
    g_autoptr(json_t) domain = load(self, "xen/domains", uuid);
    json_t *pins = json_array();
    for (size_t i = 0; i < move->order->n_to_cpus; i++)
        json_array_append_new(pins, json_integer(move->order->to_cpus[i]));

    g_autoptr(Wire__Offer) offer = wire_new(&wire__offer__descriptor);
    offer->guest = read_guest(self, domain);
    json_object_set_new(domain, "pinned_cpus", pins);
    offer->configuration = json_dumps(domain, 0);
    offer->definition = wire_new(&wire__definition__descriptor);
    g_autofree char *definition = file_read_word("%s/xen/definitions/%s", self->home, uuid);
    g_autofree char *autostart = path_of(self, "xen/autostart", uuid);
    wire_set_string(&offer->definition->text, definition);
    offer->definition->autostart = g_file_test(autostart, G_FILE_TEST_EXISTS);

    const char *disk = json_text(domain, "disk");
    storage_offer_file(offer, json_text(domain, "kernel"));
    return !disk || storage_offer_disk(&self->settings->migration, offer, disk,
                                       json_flag(domain, "writable"), error)
               ? g_steal_pointer(&offer)
               : NULL;
}

static bool is_rewriting(const json_t *domain)
{
    return json_flag(domain, "busy") &&
           json_figure(domain, "cap") == json_figure(domain, "own_cap");
}

/* As with Xen, all the memory goes while the guest runs, and some again while it is suspended. */
static void *save(void *data)
{
    Hypervisor *self = data;
    auto_close int stream = self->stream;
    g_autofree char *path = memory_path(self, self->move);
    g_autofree uint8_t *memory = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(path, (char **)&memory, &size, NULL));
    uint64_t pages = size / XEN_PAGE_BYTES;

    bool well = (self->live || change_state(self, self->move, "suspended")) &&
                stream_begin(stream, XEN_GUEST_HVM);
    bool rewriting = self->live, busy = false;
    for (int pass = 1; well && rewriting && pass <= LIVE_PASSES; pass++) {
        well = stream_put_range(stream, memory, pages, pass == 1 ? 0 : pages / 2, pages, BATCH);
        g_autoptr(json_t) domain = load(self, "xen/domains", self->move->order->guest_uuid);
        rewriting = is_rewriting(domain);
        busy = json_flag(domain, "busy");
    }
    uint64_t again = busy && !rewriting ? pages - 1 : pages / 2;
    return GINT_TO_POINTER(
        well && (!self->live || change_state(self, self->move, "suspended")) &&
        works(self, "save", NULL) &&
        stream_put_range(stream, memory, pages, self->live ? again : 0, pages, BATCH) &&
        stream_end(stream));
}

static void *restore(void *data)
{
    Hypervisor *self = data;
    auto_close int stream = self->stream;
    g_autoptr(json_t) domain = json_loads(self->move->offer->configuration, 0, NULL);
    json_object_set_new(domain, "domid", json_integer(g_random_int_range(1, 30000)));
    set_state(self, domain, "paused");
    g_autofree char *path = memory_path(self, self->move);
    g_autoptr(GByteArray) memory = g_byte_array_new();
    return GINT_TO_POINTER(works(self, "restore", NULL) && stream_restore(stream, memory) &&
                           g_file_set_contents(path, (char *)memory->data, memory->len, NULL));
}

static int start_transfer(Hypervisor *self, const Wire__MoveRecord *move, GThreadFunc transfer)
{
    int ends[2];
    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    self->move = move;
    self->stream = ends[1];
    self->transfer = g_thread_new("transfer", transfer, self);
    return ends[0];
}

static int start_sending(Hypervisor *self, const Wire__MoveRecord *move, bool live,
                         char **cookie G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    self->live = live;
    return start_transfer(self, move, save);
}

static int start_receiving(Hypervisor *self, const Wire__MoveRecord *move,
                           const char *cookie G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return start_transfer(self, move, restore);
}

static bool finish(Hypervisor *self, const Wire__MoveRecord *move, GError **error)
{
    return g_thread_join(self->transfer) ||
           fail(error, "the stand-in cannot %s", move->order->incoming ? "restore" : "save");
}

static bool run(Hypervisor *self, const Wire__MoveRecord *move, GError **error)
{
    return works(self, move->order->incoming ? "unpause" : "resume", error) &&
           change_state(self, move, "running");
}

static bool destroy(Hypervisor *self, const Wire__MoveRecord *move, GError **error G_GNUC_UNUSED)
{
    const char *uuid = move->order->guest_uuid;
    g_autoptr(json_t) domain = load(self, "xen/domains", uuid);
    if (state_of(domain) == WIRE__GUEST__STATE__RUNNING)
        report_violation(self, uuid, "was destroyed while running");
    g_autofree char *memory = memory_path(self, move);
    erase(self, "xen/domains", uuid);
    unlink(memory);
    return true;
}

static bool define(Hypervisor *self, const Wire__MoveRecord *move, GError **error G_GNUC_UNUSED)
{
    store(self, "xen/definitions", move->order->guest_uuid, move->offer->definition->text);
    return true;
}

static bool undefine(Hypervisor *self, const Wire__MoveRecord *move, GError **error G_GNUC_UNUSED)
{
    erase(self, "xen/definitions", move->order->guest_uuid);
    return true;
}

static bool enable_autostart(Hypervisor *self, const Wire__MoveRecord *move,
                             GError **error G_GNUC_UNUSED)
{
    store(self, "xen/autostart", move->order->guest_uuid, "");
    return true;
}

static bool disable_autostart(Hypervisor *self, const Wire__MoveRecord *move,
                              GError **error G_GNUC_UNUSED)
{
    erase(self, "xen/autostart", move->order->guest_uuid);
    return true;
}

/* A fresh start: the memory is gone. */
static bool boot(Hypervisor *self, const Wire__MoveRecord *move, GError **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) domain = load(self, "xen/definitions", move->order->guest_uuid);
    g_autofree char *memory = memory_path(self, move);
    g_assert_true(g_file_set_contents(memory, "fresh", -1, NULL));
    set_state(self, domain, "running");
    return true;
}

/* ---- Caps, and guests that are being sent ---- */

static json_t *load_by_domid(Hypervisor *self, uint32_t domid)
{
    g_autofree char *folder = path_of(self, "xen", "domains");
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autoptr(json_t) domain =
            g_uuid_string_is_valid(name) ? load(self, "xen/domains", name) : NULL;
        if (domain && json_figure(domain, "domid") == domid)
            return g_steal_pointer(&domain);
    }
    return NULL;
}

bool hypervisor_get_cap(Hypervisor *self, uint32_t domid, unsigned *cap, GError **error)
{
    g_autoptr(json_t) domain = load_by_domid(self, domid);
    *cap = json_figure(domain, "cap");
    return works(self, "cap", error);
}

bool hypervisor_set_cap(Hypervisor *self, uint32_t domid, unsigned cap, GError **error)
{
    G_LOCK(domains);
    g_autoptr(json_t) domain = load_by_domid(self, domid);
    if (domain && json_figure(domain, "cap") != cap) {
        json_object_set_new(domain, "cap", json_integer(cap));
        g_autofree char *text = json_dumps(domain, 0);
        store(self, "xen/domains", json_text(domain, "uuid"), text);
    }
    G_UNLOCK(domains);
    return domain || fail(error, "the stand-in has no such guest");
}

bool hypervisor_confirm_running(Hypervisor *self, const Wire__MoveRecord *move G_GNUC_UNUSED,
                                GError **error)
{
    return works(self, "see it run", error);
}

struct Watch {
    Hypervisor *self;
    json_t *domain; /* as it was */
    Extent extent;
    FrameSet rewritten;
};

Watch *watch_open(Hypervisor *self, const Wire__MoveRecord *move, GError **error G_GNUC_UNUSED)
{
    g_autofree char *path = memory_path(self, move);
    auto_close int memory = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t pages = lseek(memory, 0, SEEK_END) / XEN_PAGE_BYTES;
    Watch watch = {self,
                   load(self, "xen/domains", move->order->guest_uuid),
                   {pages, pages, UINT64_C(2) * BATCH * XEN_PAGE_BYTES},
                   {g_malloc0(pages / 8 + 1), pages}};
    return g_memdup2(&watch, sizeof watch);
}

void watch_close(Watch *watch)
{
    json_decref(watch->domain);
    g_free(watch->rewritten.bits);
    g_free(watch);
}

static json_t *look(const Watch *watch)
{
    return load(watch->self, "xen/domains", json_text(watch->domain, "uuid"));
}

Extent watch_extent(const Watch *watch)
{
    return watch->extent;
}

bool watch_is_suspended(Watch *watch)
{
    g_autoptr(json_t) domain = look(watch);
    return state_of(domain) == WIRE__GUEST__STATE__SUSPENDED;
}

const FrameSet *watch_rewritten(Watch *watch, uint64_t *count)
{
    g_autoptr(json_t) domain = look(watch);
    size_t half = watch->extent.pages / 16;
    memset(watch->rewritten.bits + half, is_rewriting(domain) ? 0xff : 0, half);
    *count = is_rewriting(domain) ? 8 * half : 0;
    return state_of(domain) == WIRE__GUEST__STATE__RUNNING ? &watch->rewritten : NULL;
}

bool watch_check_log(Watch *watch, GError **error)
{
    return works(watch->self, "keep its log", error);
}

bool watch_yield_to_rival(Watch *watch)
{
    g_autoptr(json_t) domain = look(watch);
    return json_flag(domain, "saved_by_another");
}

bool watch_check_devices(Watch *watch, GError **error)
{
    g_autoptr(json_t) domain = look(watch);
    if (json_figure(domain, "domid") != json_figure(watch->domain, "domid"))
        return fail(error, "the guest has rebooted or stopped");
    return json_equal(json_object_get(domain, "bridges"),
                      json_object_get(watch->domain, "bridges")) ||
           fail(error, "the guest's devices were changed");
}

const Toolstack *hypervisor_toolstack(Wire__Toolstack kind G_GNUC_UNUSED)
{
    static const Toolstack toolstack = {
        .describe = describe,
        .disable_autostart = disable_autostart,
        .start_sending = start_sending,
        .finish_sending = finish,
        .revive = run,
        .destroy = destroy,
        .undefine = undefine,
        .start_receiving = start_receiving,
        .finish_receiving = finish,
        .discard = destroy,
        .unpause = run,
        .define = define,
        .enable_autostart = enable_autostart,
        .boot = boot,
    };
    return &toolstack;
}
