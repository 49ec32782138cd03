#include "predictor/predictor.h"

#include "predictor/host.h"

const char *const health_names[] = {"healthy", "suspect", "failing", NULL};

const Policy default_policy = {
    .persistence = 3,
    .patience = 600,
    .forecast_evidence = 10,
    .forecast_window = 3600,
    .forecast_horizon = 1800,
};

Predictor *predictor_new(void)
{
    Predictor *predictor = g_new0(Predictor, 1);
    predictor->hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_model_free);
    predictor->peer_groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)peer_group_free);
    return predictor;
}

void predictor_free(Predictor *predictor)
{
    if (!predictor)
        return;
    g_ptr_array_unref(predictor->hosts);
    g_hash_table_unref(predictor->peer_groups);
    for (RoomEvent event; room_take_event(&predictor->room, &event);)
        g_free(event.reason);
    g_free(predictor);
}

void predictor_compare(Predictor *predictor, double now)
{
    room_look(&predictor->room, predictor->hosts, now);
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, predictor->peer_groups);
    for (void *group; g_hash_table_iter_next(&groups, NULL, &group);)
        peer_group_compare(group, now);
}

bool predictor_take_room_event(Predictor *predictor, RoomEvent *event)
{
    return room_take_event(&predictor->room, event);
}

HostModel *predictor_add_host(Predictor *predictor, const Policy *policy)
{
    HostModel *model = host_model_new(predictor, policy);
    g_ptr_array_add(predictor->hosts, model);
    return model;
}
