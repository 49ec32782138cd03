#include "dom0d/move/storage.h"

#include "common/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    FINGERPRINT_BYTES = 1 << 20,
};

bool storage_is_on_cluster_file_system(const char *path)
{
    static const uint32_t magic_numbers[] = {
        0x00006969, /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* CephFS */
        0x01161970, /* GFS2 */
        0x7461636f, /* OCFS2 */
        0xfe534d42, /* SMB 2 and 3 */
    };
    struct statfs system;
    if (statfs(path, &system) < 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(magic_numbers); i++) {
        if ((uint32_t)system.f_type == magic_numbers[i])
            return true;
    }
    return false;
}

/*
 * A device is known by the hardware under it. LVM's own UUIDs are not enough, since hosts
 * installed from one image share them; of several paths or parts, the least stands for all.
 */
static char *device_identity(const char *device) /* NOLINT(misc-no-recursion): devices stack */
{
    static const char *const names[] = {"wwid", "device/wwid", "device/image_id", "serial"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char *name = file_read_word("%s/%s", device, names[i]);
        if (name)
            return name;
    }

    g_autofree char *part = file_read_word("%s/partition", device);
    g_autofree char *whole = NULL;
    if (part) {
        g_autofree char *parent = g_build_filename(device, "..", NULL);
        whole = device_identity(parent);
    } else if ((part = file_read_word("%s/dm/uuid", device))) {
        g_autofree char *folder = g_build_filename(device, "slaves", NULL);
        g_autoptr(GDir) slaves = g_dir_open(folder, 0, NULL);
        for (const char *name; slaves && (name = g_dir_read_name(slaves));) {
            g_autofree char *slave = g_build_filename(folder, name, NULL);
            g_autofree char *identity = device_identity(slave);
            if (identity && (!whole || strcmp(identity, whole) < 0)) {
                g_free(whole);
                whole = g_steal_pointer(&identity);
            }
        }
    }
    return whole ? g_strdup_printf("%s/%s", whole, part) : NULL;
}

/* Each host may have its own copy of a read-only image. File systems keep their dates at an end. */
static char *content_identity(const char *path, GError **error)
{
    auto_close int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    g_autofree uint8_t *ends = g_malloc0_n(2, FINGERPRINT_BYTES);
    if (size < 0 || pread(file, ends, FINGERPRINT_BYTES, 0) < 0 ||
        pread(file, ends + FINGERPRINT_BYTES, FINGERPRINT_BYTES, MAX(0, size - FINGERPRINT_BYTES)) <
            0) {
        fail_errno(error, "cannot read the disk %s", path);
        return NULL;
    }
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, ends, (size_t)2 * FINGERPRINT_BYTES);
    return g_strdup_printf("%jd bytes, digest %.16s", (intmax_t)size, digest);
}

static bool is_declared_shared(const MigrationSettings *settings, const char *path)
{
    for (const char *const *pattern = settings->shared_disks; pattern && *pattern; pattern++) {
        if (fnmatch(*pattern, path, 0) == 0)
            return true;
    }
    return false;
}

char *storage_identity(const MigrationSettings *settings, const char *path, bool writable,
                       GError **error)
{
    if (!g_path_is_absolute(path)) /* as "rbd:pool/image": the name is the identity */
        return g_strdup("on the network");

    struct stat status;
    if (stat(path, &status) < 0) {
        fail_errno(error, "cannot find the disk %s", path);
        return NULL;
    }
    if (is_declared_shared(settings, path))
        return g_strdup("listed in shared_disks");
    if (!writable)
        return content_identity(path, error);

    if (S_ISBLK(status.st_mode)) {
        g_autofree char *device =
            g_strdup_printf("/sys/dev/block/%u:%u", major(status.st_rdev), minor(status.st_rdev));
        g_autofree char *identity = device_identity(device);
        if (identity)
            return g_utf8_make_valid(identity, -1);
    } else if (storage_is_on_cluster_file_system(path)) {
        return g_strdup_printf("inode %ju", (uintmax_t)status.st_ino);
    }
    fail(error, "its disk %s is local (if every host sees it, list it in shared_disks)", path);
    return NULL;
}

static void add_storage(Wire__Offer *offer, const char *path, bool writable, const char *identity)
{
    Wire__Storage *storage = wire_new(&wire__storage__descriptor);
    wire_set_string(&storage->path, path);
    wire_set_string(&storage->identity, identity);
    storage->writable = writable;
    WIRE_APPEND(offer, storage, storage);
}

bool storage_offer_disk(const MigrationSettings *settings, Wire__Offer *offer, const char *path,
                        bool writable, GError **error)
{
    g_autofree char *identity = storage_identity(settings, path, writable, error);
    if (identity)
        add_storage(offer, path, writable, identity);
    return identity != NULL;
}

void storage_offer_file(Wire__Offer *offer, const char *path)
{
    if (path && g_path_is_absolute(path))
        add_storage(offer, path, false, NULL);
}

static bool check(const MigrationSettings *settings, const Wire__Storage *needed, GError **error)
{
    if (!*needed->identity)
        return access(needed->path, F_OK) == 0 ||
               fail_errno(error, "the guest could not reboot without %s", needed->path);

    g_autofree char *identity = storage_identity(settings, needed->path, needed->writable, error);
    if (!identity)
        return false;
    return g_str_equal(identity, needed->identity) ||
           fail(error, "%s is not the guest's disk: it is (%s), and on the source (%s)",
                needed->path, identity, needed->identity);
}

bool storage_check_offer(const MigrationSettings *settings, const Wire__Offer *offer,
                         GError **error)
{
    for (size_t i = 0; i < offer->n_storage; i++) {
        if (!check(settings, offer->storage[i], error))
            return false;
    }
    return true;
}
