#include "predictor/events.h"

#include "predictor/criteria.h"

enum {
    EVENT_SECONDS = 3600
};

static void event_clear(LoggedEvent *event)
{
    g_free(event->sensor_name);
    g_free(event->kind);
    g_free(event->text);
}

void recent_events_clear(RecentEvents *recent)
{
    for (size_t i = 0; i < recent->count; i++)
        event_clear(&recent->events[i]);
    *recent = (RecentEvents){0};
}

static Health health_at(const LoggedEvent *event, double now)
{
    return now - event->time < EVENT_SECONDS ? event->health : HEALTH_HEALTHY;
}

static bool outweighs(const LoggedEvent *one, const LoggedEvent *other, double now)
{
    if (health_at(one, now) != health_at(other, now))
        return health_at(one, now) > health_at(other, now);
    return one->time >= other->time;
}

/* The same sensor's last event, or else a free place, or else the event that matters least. */
static LoggedEvent *place_for(RecentEvents *recent, const LoggedEvent *event)
{
    LoggedEvent *least = recent->events;
    for (LoggedEvent *old = recent->events; old < recent->events + recent->count; old++) {
        if (g_str_equal(old->sensor_name, event->sensor_name) &&
            g_str_equal(old->kind, event->kind))
            return old;
        if (outweighs(least, old, event->time))
            least = old;
    }
    return recent->count < MAX_EVENTS ? &recent->events[recent->count++] : least;
}

void recent_events_add(RecentEvents *recent, const Policy *policy, double time,
                       const HostEvent *event)
{
    if (!event->critical)
        return;

    LoggedEvent logged = {
        .sensor_name = g_strdup(event->sensor_name ? event->sensor_name : ""),
        .kind = g_strdup(event->kind ? event->kind : ""),
        .text = g_strdup(event->text ? event->text : ""),
        .time = time,
    };
    logged.health = health_after_event(policy, logged.kind, logged.sensor_name);

    LoggedEvent *place = place_for(recent, &logged);
    if (!place->text || outweighs(&logged, place, time)) {
        event_clear(place);
        *place = logged;
    } else {
        event_clear(&logged);
    }
}

void recent_events_set_policy(RecentEvents *recent, const Policy *policy)
{
    for (LoggedEvent *event = recent->events; event < recent->events + recent->count; event++)
        event->health = health_after_event(policy, event->kind, event->sensor_name);
}

const LoggedEvent *recent_events_worst(const RecentEvents *recent, double now)
{
    const LoggedEvent *worst = NULL;
    for (const LoggedEvent *event = recent->events; event < recent->events + recent->count;
         event++) {
        if (health_at(event, now) != HEALTH_HEALTHY && (!worst || outweighs(event, worst, now)))
            worst = event;
    }
    return worst;
}
