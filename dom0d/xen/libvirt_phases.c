#include "dom0d/xen/libvirt_phases.h"

#include <dlfcn.h>

bool libvirt_phases_load(LibvirtPhases *phases, GError **error)
{
    phases->begin = dlsym(RTLD_DEFAULT, "virDomainMigrateBegin3Params");
    phases->prepare = dlsym(RTLD_DEFAULT, "virDomainMigratePrepare3Params");
    phases->perform = dlsym(RTLD_DEFAULT, "virDomainMigratePerform3Params");
    phases->finish = dlsym(RTLD_DEFAULT, "virDomainMigrateFinish3Params");
    phases->confirm = dlsym(RTLD_DEFAULT, "virDomainMigrateConfirm3Params");
    return (phases->begin && phases->prepare && phases->perform && phases->finish &&
            phases->confirm) ||
           fail(error, "this libvirt does not export the phases of a migration");
}
