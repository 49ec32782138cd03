#include "dom0d/move/journal.h"

#include "common/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    JOURNAL_VERSION = 1,
};

static const char RECORD[] = ".move";
static const char LOCK[] = ".lock";
static const char PEER_PHASE[] = ".peer";
static const char PROGRESS[] = ".progress";
static const char ORDER[] = ".order";

char *journal_directory(const HostSettings *settings)
{
    return g_build_filename(settings->state_directory, "moves", NULL);
}

static char *path_of(const HostSettings *settings, const char *id, const char *suffix)
{
    g_autofree char *directory = journal_directory(settings);
    return g_strdup_printf("%s/%s%s", directory, g_uuid_string_is_valid(id) ? id : "-", suffix);
}

char *journal_lock_path(const HostSettings *settings, const char *id)
{
    return path_of(settings, id, LOCK);
}

bool journal_has(const HostSettings *settings, const char *id)
{
    g_autofree char *path = path_of(settings, id, RECORD);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Wire__MoveRecord *journal_load(const HostSettings *settings, const char *id, GError **error)
{
    g_autofree char *path = path_of(settings, id, RECORD);
    g_autofree char *data = NULL;
    size_t size;
    if (!g_file_get_contents(path, &data, &size, error))
        return NULL;

    g_autoptr(Wire__MoveRecord) record =
        wire_unpack(&wire__move_record__descriptor, data, size, NULL);
    if (record && record->version > JOURNAL_VERSION)
        fail(error, "%s is from a later version of Lifeboat", path);
    else if (!record || !record->order || !g_str_equal(record->order->id, id))
        fail(error, "%s is damaged", path);
    else
        return g_steal_pointer(&record);
    return NULL;
}

GPtrArray *journal_load_all(const HostSettings *settings, GError **error)
{
    GPtrArray *records = g_ptr_array_new_with_free_func(wire_free);
    g_autofree char *path = journal_directory(settings);
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (!g_str_has_suffix(name, RECORD))
            continue;
        g_autofree char *id = g_strndup(name, strlen(name) - strlen(RECORD));
        g_autoptr(GError) cause = NULL;
        Wire__MoveRecord *record = journal_load(settings, id, &cause);
        if (record)
            g_ptr_array_add(records, record);
        else if (error && !*error && !g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            g_propagate_error(error, g_steal_pointer(&cause));
    }
    return records;
}

bool journal_store(const HostSettings *settings, const Wire__MoveRecord *record, GError **error)
{
    Wire__MoveRecord versioned = *record;
    versioned.version = JOURNAL_VERSION;
    g_autoptr(GBytes) data = wire_pack(&versioned);
    g_autofree char *path = path_of(settings, record->order->id, RECORD);
    return file_write(path, g_bytes_get_data(data, NULL), g_bytes_get_size(data), 0600, error);
}

void journal_forget(const HostSettings *settings, const char *id)
{
    const char *const suffixes[] = {PROGRESS, ORDER, PEER_PHASE, LOCK, RECORD};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = path_of(settings, id, suffixes[i]);
        unlink(path);
    }
}

static double age_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return 0;
    double changed = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    return MAX((double)g_get_real_time() / G_USEC_PER_SEC - changed, 0);
}

double journal_age(const HostSettings *settings, const char *id)
{
    g_autofree char *path = path_of(settings, id, RECORD);
    return age_of(path);
}

/* A phase only rises, so the daemon and a worker can both append, and the highest line counts. */
Wire__Phase journal_peer_phase(const HostSettings *settings, const char *id)
{
    g_autofree char *path = path_of(settings, id, PEER_PHASE);
    g_autofree char *text = file_read_word("%s", path);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    uint64_t highest = 0;
    for (char **line = lines; *line; line++) {
        uint64_t value = g_ascii_strtoull(*line, NULL, 10);
        highest = MAX(highest, value);
    }
    return highest;
}

void journal_note_peer_phase(const HostSettings *settings, const char *id, Wire__Phase phase)
{
    if (phase <= journal_peer_phase(settings, id) || !journal_has(settings, id))
        return;
    g_autofree char *path = path_of(settings, id, PEER_PHASE);
    auto_close int note = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    /* The newline comes first, to end any line that a power cut or a full disk left unfinished. */
    if (note >= 0)
        dprintf(note, "\n%d", phase);
}

static void *read_note(const char *path, const ProtobufCMessageDescriptor *type)
{
    g_autofree char *data = NULL;
    size_t size;
    return g_file_get_contents(path, &data, &size, NULL) && size > 0
               ? wire_unpack(type, data, size, NULL)
               : NULL;
}

/* Whole or not at all, but without waiting for the disk. */
static bool write_note(const char *path, const void *message, GError **error)
{
    g_autoptr(GBytes) data = wire_pack(message);
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    return g_file_set_contents_full(draft, g_bytes_get_data(data, NULL), g_bytes_get_size(data),
                                    G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           (rename(draft, path) == 0 || fail_errno(error, "cannot write %s", path));
}

Wire__MoveOrder *journal_latest_order(const HostSettings *settings, const Wire__MoveRecord *record,
                                      double *age)
{
    g_autofree char *path = path_of(settings, record->order->id, ORDER);
    Wire__MoveOrder *order = read_note(path, &wire__move_order__descriptor);
    *age = age_of(path);
    return order ? order : wire_copy(record->order);
}

bool journal_note_order(const HostSettings *settings, const Wire__MoveOrder *order, GError **error)
{
    g_autofree char *path = path_of(settings, order->id, ORDER);
    return write_note(path, order, error);
}

Wire__Progress *journal_progress(const HostSettings *settings, const char *id)
{
    g_autofree char *path = path_of(settings, id, PROGRESS);
    return read_note(path, &wire__progress__descriptor);
}

void journal_note_progress(const HostSettings *settings, const char *id,
                           const Wire__Progress *progress)
{
    g_autofree char *path = path_of(settings, id, PROGRESS);
    if (journal_has(settings, id))
        write_note(path, progress, NULL);
}
