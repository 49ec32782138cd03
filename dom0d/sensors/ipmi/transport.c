#include "dom0d/sensors/ipmi/transport.h"

#include <OpenIPMI/ipmi_auth.h>
#include <OpenIPMI/ipmi_lan.h>
#include <OpenIPMI/ipmi_smi.h>
#include <errno.h>

static ipmi_con_t *open_device(const IpmiSettings *settings, os_handler_t *os, GError **error)
{
    ipmi_con_t *connection = NULL;
    errno = ipmi_smi_setup_con(settings->device, os, NULL, &connection);
    if (errno == ENOENT)
        fail(error, "no such device; are the ipmi_si and ipmi_devintf modules loaded?");
    else if (errno)
        fail_errno(error, "cannot open the device");
    return connection;
}

/* Read at each login, so that a changed password needs no restart. */
static char *read_password(const char *path, GError **error)
{
    g_autofree char *password = NULL;
    if (!path)
        return g_strdup("");
    if (!g_file_get_contents(path, &password, NULL, error)) {
        g_prefix_error(error, "no password: ");
        return NULL;
    }
    password[strcspn(password, "\r\n")] = '\0';
    if (strlen(password) > IPMI_PASSWORD_MAX) {
        fail(error, "the password in %s is over IPMI's limit of %d bytes", path, IPMI_PASSWORD_MAX);
        return NULL;
    }
    return g_steal_pointer(&password);
}

/* OpenIPMI speaks IPMI 2.0 if the BMC offers it, and 1.5 if not. */
static ipmi_con_t *open_lan(const IpmiSettings *settings, os_handler_t *os, GError **error)
{
    if (strlen(settings->user) > IPMI_USERNAME_MAX) {
        fail(error, "the user name is over IPMI's limit of %d bytes", IPMI_USERNAME_MAX);
        return NULL;
    }
    g_autofree char *password = read_password(settings->password_file, error);
    if (!password)
        return NULL;

    /* OpenIPMI reads two ports, however many it is given. */
    g_autofree char *port = g_strdup_printf("%d", settings->port);
    char *ports[] = {port, NULL};
    char *addresses[] = {(char *)settings->address};
    ipmi_lanp_parm_t parameters[] = {
        {IPMI_LANP_PARMID_ADDRS, 0, addresses, 1},
        {IPMI_LANP_PARMID_PORTS, 0, ports, 1},
        {IPMI_LANP_PARMID_USERNAME, 0, (char *)settings->user, strlen(settings->user)},
        {IPMI_LANP_PARMID_PASSWORD, 0, password, strlen(password)},
        {IPMI_LANP_PARMID_PRIVILEGE, IPMI_PRIVILEGE_USER, NULL, 0},
    };
    ipmi_con_t *connection = NULL;
    errno = ipmi_lanp_setup_con(parameters, G_N_ELEMENTS(parameters), os, NULL, &connection);
    if (errno == EINVAL)
        fail(error, "cannot resolve the address");
    else if (errno)
        fail_errno(error, "cannot open a socket");
    explicit_bzero(password, strlen(password));
    return connection;
}

ipmi_con_t *transport_open(const IpmiSettings *settings, os_handler_t *os, GError **error)
{
    return settings->lan ? open_lan(settings, os, error) : open_device(settings, os, error);
}

char *transport_describe(const IpmiSettings *settings)
{
    return settings->lan ? g_strdup_printf("%s port %d", settings->address, settings->port)
                         : g_strdup_printf("/dev/ipmi%d", settings->device);
}
