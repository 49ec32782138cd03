/* What the script `block` does for a block device, with the same lock and check of sharing. */
#include "dom0d/xen/plugs.h"

#include "common/files.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define LOCK_FOLDER "/var/run/xen-hotplug"
#define LOCK LOCK_FOLDER "/block"

static bool accept_disk(Xenstore *store, Device *device)
{
    g_autofree char *path = xenstore_read(store, "%s/params", device->folder);
    struct stat status;
    device->target = path && *path == '/' ? realpath(path, NULL) : NULL;
    return device->target && stat(device->target, &status) == 0 && S_ISBLK(status.st_mode);
}

/* Whoever holds it removes the file, so a lock on one that is gone is no lock. */
static int claim_lock(GError **error)
{
    g_mkdir_with_parents(LOCK_FOLDER, 0755);
    for (;;) {
        auto_close int lock = open(LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
        struct stat held, named;
        if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0 || fstat(lock, &held) < 0) {
            fail_errno(error, "cannot lock " LOCK);
            return -1;
        }
        if (stat(LOCK, &named) == 0 && named.st_ino == held.st_ino)
            return g_steal_fd(&lock);
    }
}

static bool is_mounted(dev_t disk, bool writable)
{
    FILE *mounts = setmntent("/proc/mounts", "re");
    bool found = false;
    for (const struct mntent *mount; mounts && !found && (mount = getmntent(mounts));) {
        struct stat status;
        found = *mount->mnt_fsname == '/' && (writable || !hasmntopt(mount, MNTOPT_RO)) &&
                stat(mount->mnt_fsname, &status) == 0 && status.st_rdev == disk;
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

static bool is_used_by(Xenstore *store, const char *domid, const char *numbers, bool writable)
{
    g_auto(GStrv) disks = xenstore_list(store, "backend/vbd/%s", domid);
    for (char **disk = disks; *disk; disk++) {
        g_autofree char *its =
            xenstore_read(store, "backend/vbd/%s/%s/physical-device", domid, *disk);
        if (g_strcmp0(its, numbers) != 0)
            continue;
        g_autofree char *mode = xenstore_read(store, "backend/vbd/%s/%s/mode", domid, *disk);
        if (writable || g_strcmp0(mode, "w") == 0)
            return true;
    }
    return false;
}

/* A guest may share with its own stub domain. */
static bool is_same_guest(Xenstore *store, const char *domid, uint32_t ours)
{
    g_autofree char *served = xenstore_read(store, "/local/domain/%s/target", domid);
    return g_ascii_strtoull(served ? served : domid, NULL, 10) == ours;
}

static bool check_sharing(Xenstore *store, const Device *device, dev_t disk, const char *numbers,
                          GError **error)
{
    g_autofree char *mode = xenstore_read(store, "%s/mode", device->folder);
    bool writable = mode && strchr(mode, 'w');
    if (writable && strchr(mode, '!'))
        return true;
    if (is_mounted(disk, writable))
        return fail(error, "%s is mounted in dom0", device->target);
    g_auto(GStrv) domids = xenstore_list(store, "backend/vbd");
    for (char **domid = domids; *domid; domid++) {
        if (is_used_by(store, *domid, numbers, writable) &&
            !is_same_guest(store, *domid, device->domid))
            return fail(error, "%s is in use by domain %s", device->target, *domid);
    }
    return true;
}

static bool attach_disk(Xenstore *store, const Device *device, GError **error)
{
    struct stat status;
    if (stat(device->target, &status) < 0)
        return fail_errno(error, "cannot find %s", device->target);
    auto_close int lock = claim_lock(error);
    if (lock < 0)
        return false;
    g_autofree char *numbers =
        g_strdup_printf("%x:%x", major(status.st_rdev), minor(status.st_rdev));
    bool attached =
        check_sharing(store, device, status.st_rdev, numbers, error) &&
        xenstore_write(store, device->folder, "physical-device", numbers, error) &&
        xenstore_write(store, device->folder, "physical-device-path", device->target, error);
    unlink(LOCK);
    return attached;
}

const Plug block_plug = {
    .kind = "vbd",
    .files = (const char *const[]){"block", "block-common.sh", COMMON_SCRIPTS, NULL},
    .checksum = "094a52d2a5fdf7007a9eee4bcc202c7e2c71e7492307e82a1fdc20d52fcf3331",
    .accept = accept_disk,
    .attach = attach_disk,
};
