#include "predictor/room.h"

#include "predictor/host.h"

#include <math.h>

static const double SECONDS_BETWEEN_LOOKS = 0.9;

/* Degrees above a host's usual air, to begin an event, to keep it going, and to be out of it. */
static const double WARM = 5;
static const double STILL_WARM = 2.5;
static const double COOL = 1.5;

/* The share of its hosts that speak for a rack, and for the room, which need not warm evenly. */
static const double RACK_SHARE = 0.5;
static const double ROOM_SHARE = 0.25;
enum {
    FEWEST_WITNESSES = 3
};

/* An event that spreads within this time is still the one that the admin has heard of. */
static const double SPREADING_SECONDS = 1800;
static const double CALM_SECONDS = 900;

typedef struct {
    unsigned known; /* hosts that can say how their air is */
    unsigned warm;
    unsigned still_warm;
    double degrees; /* summed over the warm ones */
    bool was_warm;
} Census;

static void count(Census *census, double warming)
{
    census->known += !isnan(warming);
    census->still_warm += warming >= STILL_WARM;
    census->warm += warming >= WARM;
    census->degrees += warming >= WARM ? warming : 0;
}

/* Hosts that have fallen silent, as they do when it gets too hot, end no event. */
static bool is_warm(const Census *census, double share)
{
    if (census->was_warm)
        return census->still_warm >= share / 2 * census->known;
    unsigned witnesses = CLAMP(census->known, 2, FEWEST_WITNESSES);
    return census->warm >= witnesses && census->warm >= share * census->known;
}

static void tell(Room *room, bool over, char *reason)
{
    g_queue_push_tail(&room->news, g_memdup2(&(RoomEvent){over, reason}, sizeof(RoomEvent)));
}

static void announce(Room *room, const char *rack, const Census *census, double now)
{
    if (room->in_event && now - room->announced < SPREADING_SECONDS)
        return;
    room->in_event = true;
    room->announced = now;
    tell(room, false,
         g_strdup_printf("%s%s is warming: the air of %u of its %u hosts is about %.0f C warmer "
                         "than usual",
                         rack ? "rack " : "the room", rack ? rack : "", census->warm, census->known,
                         census->degrees / census->warm));
}

static GHashTable *count_racks(const GPtrArray *hosts, const double *warmings)
{
    GHashTable *racks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < hosts->len; i++) {
        const HostModel *host = hosts->pdata[i];
        if (!host->rack)
            continue;
        if (!g_hash_table_contains(racks, host->rack))
            g_hash_table_insert(racks, host->rack, g_new0(Census, 1));
        Census *census = g_hash_table_lookup(racks, host->rack);
        count(census, warmings[i]);
        census->was_warm |= host->in_warm_rack;
    }
    return racks;
}

/* Returns whether any rack is warm. */
static bool mark_hosts(Room *room, const GPtrArray *hosts, const double *warmings, double now)
{
    g_autoptr(GHashTable) racks = count_racks(hosts, warmings);
    bool any = false;
    for (guint i = 0; i < hosts->len; i++) {
        HostModel *host = hosts->pdata[i];
        const Census *rack = host->rack ? g_hash_table_lookup(racks, host->rack) : NULL;
        host->in_warm_rack = rack && is_warm(rack, RACK_SHARE);
        if (host->in_warm_rack && !rack->was_warm && !room->is_warm)
            announce(room, host->rack, rack, now);
        any |= host->in_warm_rack;

        /* One that cannot say is not trusted to be cool. */
        host->in_warm_room = host->in_warm_rack || (room->is_warm && !(warmings[i] < COOL));
    }
    return any;
}

void room_look(Room *room, const GPtrArray *hosts, double now)
{
    if (fabs(now - room->looked) < SECONDS_BETWEEN_LOOKS)
        return;
    room->looked = now;

    g_autofree double *warmings = g_new(double, hosts->len);
    Census all = {.was_warm = room->is_warm};
    for (guint i = 0; i < hosts->len; i++) {
        warmings[i] = host_model_warming(hosts->pdata[i], now);
        count(&all, warmings[i]);
    }
    if (all.warm == 0 && !room->in_event)
        return;

    room->is_warm = is_warm(&all, ROOM_SHARE);
    if (room->is_warm && !all.was_warm)
        announce(room, NULL, &all, now);
    if (mark_hosts(room, hosts, warmings, now) || room->is_warm)
        room->last_warm = now;
    if (room->in_event && fabs(now - room->last_warm) >= CALM_SECONDS) {
        room->in_event = false;
        tell(room, true, g_strdup("the air is as usual again"));
    }
}

bool room_take_event(Room *room, RoomEvent *event)
{
    g_autofree RoomEvent *oldest = g_queue_pop_head(&room->news);
    if (oldest)
        *event = *oldest;
    return oldest;
}
