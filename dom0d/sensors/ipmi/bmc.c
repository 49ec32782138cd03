#include "dom0d/sensors/ipmi/bmc.h"

#include "dom0d/sensors/ipmi/transport.h"

#include <OpenIPMI/internal/ipmi_domain.h>
#include <OpenIPMI/ipmi_err.h>
#include <OpenIPMI/ipmi_msgbits.h>
#include <OpenIPMI/ipmi_posix.h>
#include <OpenIPMI/ipmi_sdr.h>
#include <errno.h>
#include <fcntl.h>

enum {
    BUSY_PAUSE_US = 20 * 1000,
    NEVER_S = 20 * 365 * 24 * 3600,
};

typedef struct {
    uint8_t netfn;
    uint8_t command;
} Command;

static const Command queries[] = {
    [QUERY_DEVICE_ID] = {IPMI_APP_NETFN, IPMI_GET_DEVICE_ID_CMD},
    [QUERY_REPOSITORY] = {IPMI_STORAGE_NETFN, IPMI_GET_SDR_REPOSITORY_INFO_CMD},
    [QUERY_READING] = {IPMI_SENSOR_EVENT_NETFN, IPMI_GET_SENSOR_READING_CMD},
    [QUERY_THRESHOLDS] = {IPMI_SENSOR_EVENT_NETFN, IPMI_GET_SENSOR_THRESHOLD_CMD},
    [QUERY_LOG_RECORD] = {IPMI_STORAGE_NETFN, IPMI_GET_SEL_ENTRY_CMD},
};

/* All that OpenIPMI may send of its own accord. A reservation changes nothing that is stored. */
static const Command listing_commands[] = {
    {IPMI_APP_NETFN, IPMI_GET_DEVICE_ID_CMD},
    {IPMI_APP_NETFN, IPMI_GET_DEVICE_GUID_CMD},
    {IPMI_APP_NETFN, IPMI_GET_SYSTEM_GUID_CMD},
    {IPMI_APP_NETFN, IPMI_GET_CHANNEL_INFO_CMD},
    {IPMI_STORAGE_NETFN, IPMI_GET_SDR_REPOSITORY_INFO_CMD},
    {IPMI_STORAGE_NETFN, IPMI_RESERVE_SDR_REPOSITORY_CMD},
    {IPMI_STORAGE_NETFN, IPMI_GET_SDR_CMD},
    {IPMI_SENSOR_EVENT_NETFN, IPMI_GET_DEVICE_SDR_INFO_CMD},
    {IPMI_SENSOR_EVENT_NETFN, IPMI_RESERVE_DEVICE_SDR_REPOSITORY_CMD},
    {IPMI_SENSOR_EVENT_NETFN, IPMI_GET_DEVICE_SDR_CMD},
};

struct Bmc {
    os_handler_t os; /* first, so that it leads back here; `posix` but for watch_descriptor() */
    os_handler_t *posix;
    os_data_ready_t receive;
    void *receive_data;

    const IpmiSettings *settings;
    ipmi_con_t *connection;
    typeof(((ipmi_con_t *)NULL)->send_command) send; /* unguarded */
    ipmi_domain_id_t domain;

    int64_t deadline_us;
    bool heard; /* anything at all, since the deadline was set */
    bool overdue;
    bool logged_in;
    bool listed;
    int failure;   /* OpenIPMI's code for why the connection ended */
    bool answered; /* no question is in flight */
    Reply reply;
};

/* ---- What OpenIPMI calls ---- */

/* Failures reach the caller as errors; the rest is chatter about firmware. */
static void ignore_log(G_GNUC_UNUSED os_handler_t *os, G_GNUC_UNUSED const char *format,
                       G_GNUC_UNUSED enum ipmi_log_type_e type, G_GNUC_UNUSED va_list arguments)
{
}

static void on_readable(int fd, void *data, os_hnd_fd_id_t *id)
{
    Bmc *bmc = data;
    bmc->heard = true;
    bmc->receive(fd, bmc->receive_data, id);
}

/* The only place where OpenIPMI shows its socket or device. */
static int watch_descriptor(os_handler_t *os, int fd, os_data_ready_t receive, void *data,
                            G_GNUC_UNUSED os_fd_data_freed_t never_given, os_hnd_fd_id_t **id)
{
    Bmc *bmc = (Bmc *)os;
    bmc->receive = receive;
    bmc->receive_data = data;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return bmc->posix->add_fd_to_wait_for(os, fd, on_readable, bmc, NULL, id);
}

static int send_if_listing(ipmi_con_t *connection, const ipmi_addr_t *address,
                           unsigned address_size, const ipmi_msg_t *message,
                           ipmi_ll_rsp_handler_t handler, ipmi_msgi_t *item)
{
    Bmc *bmc = (Bmc *)connection->os_hnd;
    for (size_t i = 0; i < G_N_ELEMENTS(listing_commands); i++) {
        const Command *allowed = &listing_commands[i];
        if (message->netfn == allowed->netfn && message->cmd == allowed->command)
            return bmc->send(connection, address, address_size, message, handler, item);
    }
    return EPERM;
}

static void on_session_change(G_GNUC_UNUSED ipmi_con_t *connection, int failure,
                              G_GNUC_UNUSED unsigned port, G_GNUC_UNUSED int up, void *data)
{
    Bmc *bmc = data;
    bmc->logged_in |= !failure;
}

static void on_domain_change(G_GNUC_UNUSED ipmi_domain_t *domain, int failure,
                             G_GNUC_UNUSED unsigned connection, G_GNUC_UNUSED unsigned port,
                             G_GNUC_UNUSED int up, void *data)
{
    Bmc *bmc = data;
    if (!bmc->failure)
        bmc->failure = failure;
}

static void on_listed(ipmi_domain_t *domain, void *data)
{
    Bmc *bmc = data;
    bmc->listed = true;
    ipmi_domain_set_ipmb_rescan_time(domain, NEVER_S); /* the caller watches for changes */
}

static int on_reply(G_GNUC_UNUSED ipmi_con_t *connection, ipmi_msgi_t *item)
{
    Bmc *bmc = item->data1;
    bmc->answered = true;
    bmc->reply = (Reply){.code = IPMI_UNKNOWN_ERR_CC};
    if (item->msg.data_len > 0) {
        bmc->reply.code = item->msg.data[0];
        bmc->reply.size = MIN(item->msg.data_len - 1U, sizeof bmc->reply.data);
        memcpy(bmc->reply.data, item->msg.data + 1, bmc->reply.size);
    }
    return IPMI_MSG_ITEM_NOT_USED;
}

/* ---- Opening and closing ---- */

static bool fail_with_code(GError **error, const char *what, int code)
{
    char text[128];
    return fail(error, "%s (%s)", what, ipmi_get_error_string(code, text, sizeof text));
}

static bool start_library(Bmc *bmc, GError **error)
{
    bmc->posix = ipmi_posix_setup_os_handler();
    if (!bmc->posix)
        return fail_errno(error, "cannot start OpenIPMI");
    bmc->posix->set_log_handler(bmc->posix, ignore_log);
    bmc->os = *bmc->posix;
    bmc->os.add_fd_to_wait_for = watch_descriptor;
    int failure = ipmi_init(&bmc->os);
    return !failure || fail_with_code(error, "cannot start OpenIPMI", failure);
}

static bool open_domain(Bmc *bmc, GError **error)
{
    ipmi_con_t *connection = transport_open(bmc->settings, &bmc->os, error);
    if (!connection)
        return false;
    bmc->send = connection->send_command;
    connection->send_command = send_if_listing;
    connection->send_command_option = NULL; /* would be a way round */
    connection->add_con_change_handler(connection, on_session_change, bmc);

    ipmi_open_option_t options[] = {
        {.option = IPMI_OPEN_OPTION_ALL, .ival = false},
        {.option = IPMI_OPEN_OPTION_SDRS, .ival = true},
        {.option = IPMI_OPEN_OPTION_IPMB_SCAN, .ival = bmc->settings->scan_ipmb},
        {.option = IPMI_OPEN_OPTION_SET_EVENT_RCVR, .ival = false},
        {.option = IPMI_OPEN_OPTION_SET_SEL_TIME, .ival = false},
        {.option = IPMI_OPEN_OPTION_ACTIVATE_IF_POSSIBLE, .ival = false},
        {.option = IPMI_OPEN_OPTION_USE_CACHE, .ival = false},
    };
    int failure = ipmi_open_domain("bmc", &connection, 1, on_domain_change, bmc, on_listed, bmc,
                                   options, G_N_ELEMENTS(options), &bmc->domain);
    if (failure) {
        connection->close_connection(connection);
        return fail_with_code(error, "cannot connect", failure);
    }
    bmc->connection = connection;
    return true;
}

Bmc *bmc_open(const IpmiSettings *settings, GError **error)
{
    Bmc *bmc = g_new0(Bmc, 1);
    bmc->settings = settings;
    bmc->answered = true;
    if (start_library(bmc, error) && open_domain(bmc, error))
        return bmc;
    bmc_close(bmc);
    return NULL;
}

static void close_domain(ipmi_domain_t *domain, G_GNUC_UNUSED void *data)
{
    ipmi_domain_close(domain, NULL, NULL);
}

void bmc_close(Bmc *bmc)
{
    if (bmc->connection)
        ipmi_domain_pointer_cb(bmc->domain, close_domain, NULL);
    if (bmc->posix) {
        /* The loop frees what belonged to the descriptor only on its next turn. */
        bmc->os.perform_one_op(&bmc->os, &(struct timeval){0});
        ipmi_shutdown();
        bmc->posix->free_os_handler(bmc->posix);
    }
    g_free(bmc);
}

/* ---- Waiting ---- */

void bmc_set_deadline(Bmc *bmc, int64_t deadline_us)
{
    bmc->deadline_us = deadline_us;
    bmc->heard = bmc->overdue = false;
}

bool bmc_is_only_slow(const Bmc *bmc)
{
    return bmc->overdue && bmc->logged_in && bmc->heard && !bmc->failure;
}

static bool explain_failure(const Bmc *bmc, GError **error)
{
    /* A wrong password has no code of its own, and IPMI 1.5 meets it with silence. */
    if (bmc->settings->lan && bmc->heard && !bmc->logged_in &&
        bmc->failure != IPMI_IPMI_ERR_VAL(IPMI_NODE_BUSY_CC)) {
        g_autofree char *advice = g_strdup_printf(
            "cannot log in as '%s'; check the user and password", bmc->settings->user);
        return fail_with_code(error, advice, bmc->failure ? bmc->failure : ETIMEDOUT);
    }
    if (bmc->failure == ETIMEDOUT || bmc->failure == IPMI_IPMI_ERR_VAL(IPMI_TIMEOUT_CC))
        return fail(error, "no answer");
    if (bmc->failure)
        return fail_with_code(error, "the connection failed", bmc->failure);
    if (bmc->heard && !bmc->listed)
        return fail(error, "still listing its sensors after %g s", bmc->settings->timeout);
    return fail(error, "no %sanswer within %g s", bmc->heard ? "complete " : "",
                bmc->settings->timeout);
}

static bool wait_until(Bmc *bmc, const bool *done, GError **error)
{
    while (!*done && !bmc->failure) {
        int64_t left_us = bmc->deadline_us - g_get_monotonic_time();
        bmc->overdue = left_us <= 0;
        if (bmc->overdue)
            break;
        struct timeval left = {left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC};
        bmc->os.perform_one_op(&bmc->os, &left);
    }
    return (*done && !bmc->failure) || explain_failure(bmc, error);
}

bool bmc_wait_for_sensors(Bmc *bmc, GError **error)
{
    return wait_until(bmc, &bmc->listed, error);
}

/* ---- The list of sensors ---- */

static void count_records(ipmi_domain_t *domain, void *count)
{
    ipmi_get_sdr_count(ipmi_domain_get_main_sdrs(domain), count);
}

bool bmc_has_sensor_records(Bmc *bmc)
{
    unsigned count = 0;
    ipmi_domain_pointer_cb(bmc->domain, count_records, &count);
    return count > 0;
}

typedef struct {
    ipmi_entity_iterate_sensor_cb visit;
    void *data;
} Visitor;

static void visit_entity(ipmi_entity_t *entity, void *data)
{
    Visitor *visitor = data;
    ipmi_entity_iterate_sensors(entity, visitor->visit, visitor->data);
}

static void visit_domain(ipmi_domain_t *domain, void *visitor)
{
    ipmi_domain_iterate_entities(domain, visit_entity, visitor);
}

void bmc_visit_sensors(Bmc *bmc, ipmi_entity_iterate_sensor_cb visit, void *data)
{
    ipmi_domain_pointer_cb(bmc->domain, visit_domain, &(Visitor){visit, data});
}

/* ---- Questions ---- */

static int send_to(Bmc *bmc, Owner owner, const ipmi_msg_t *message, ipmi_msgi_t *item)
{
    if (owner_is_bmc(owner)) {
        ipmi_system_interface_addr_t direct = {IPMI_SYSTEM_INTERFACE_ADDR_TYPE, IPMI_BMC_CHANNEL,
                                               owner.lun};
        return bmc->send(bmc->connection, (void *)&direct, sizeof direct, message, on_reply, item);
    }
    ipmi_ipmb_addr_t bridged = {IPMI_IPMB_ADDR_TYPE, owner.channel, owner.address, owner.lun};
    return bmc->send(bmc->connection, (void *)&bridged, sizeof bridged, message, on_reply, item);
}

static bool exchange(Bmc *bmc, Owner owner, Query query, unsigned subject, GError **error)
{
    uint8_t sensor[] = {subject};
    uint8_t whole_record[] = {0, 0, subject & 0xff, subject >> 8, 0, 0xff};
    ipmi_msg_t message = {queries[query].netfn, queries[query].command, 0, sensor};
    if (query == QUERY_READING || query == QUERY_THRESHOLDS) {
        message.data_len = sizeof sensor;
    } else if (query == QUERY_LOG_RECORD) {
        message.data = whole_record;
        message.data_len = sizeof whole_record;
    }

    /* A question that outlived the last deadline must not answer this one. */
    if (!wait_until(bmc, &bmc->answered, error))
        return false;
    ipmi_msgi_t *item = ipmi_alloc_msg_item();
    item->data1 = bmc;
    bmc->answered = false;
    if (send_to(bmc, owner, &message, item) == 0)
        return wait_until(bmc, &bmc->answered, error);
    ipmi_free_msg_item(item);
    bmc->answered = true;
    bmc->reply = (Reply){.code = IPMI_UNKNOWN_ERR_CC};
    return true;
}

static bool exchange_patiently(Bmc *bmc, Owner owner, Query query, unsigned subject, GError **error)
{
    if (!exchange(bmc, owner, query, subject, error))
        return false;
    if (bmc->reply.code != IPMI_NODE_BUSY_CC)
        return true;
    g_usleep(BUSY_PAUSE_US);
    return exchange(bmc, owner, query, subject, error);
}

/* The same codes come from one bad sensor, and from the library or driver when the BMC is gone. */
static bool casts_doubt_on_bmc(uint8_t code)
{
    return code == IPMI_NODE_BUSY_CC || code == IPMI_TIMEOUT_CC || code == IPMI_UNKNOWN_ERR_CC ||
           code == IPMI_DEVICE_IN_FIRMWARE_UPDATE_CC || code == IPMI_BMC_INIT_IN_PROGRESS_CC;
}

static bool check_alive(Bmc *bmc, GError **error)
{
    if (!exchange_patiently(bmc, BMC_ITSELF, QUERY_DEVICE_ID, 0, error))
        return false;
    return bmc->reply.code == 0 ||
           fail_with_code(error, "no useful answer", IPMI_IPMI_ERR_VAL(bmc->reply.code));
}

bool bmc_ask(Bmc *bmc, Owner owner, Query query, unsigned subject, Reply *reply, GError **error)
{
    if (!exchange_patiently(bmc, owner, query, subject, error))
        return false;
    *reply = bmc->reply;
    return !casts_doubt_on_bmc(reply->code) || check_alive(bmc, error);
}
