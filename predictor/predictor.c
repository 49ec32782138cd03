#include "predictor/predictor.h"

#include "predictor/host.h"

const char *const health_names[] = {"healthy", "suspect", "failing", NULL};

const Policy default_policy = {
    .persistence = 3,
    .forecast_window = 3600,
    .forecast_horizon = 1800,
};

struct Predictor {
    GPtrArray *hosts;
};

Predictor *predictor_new(void)
{
    Predictor *predictor = g_new0(Predictor, 1);
    predictor->hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_model_free);
    return predictor;
}

void predictor_free(Predictor *predictor)
{
    if (!predictor)
        return;
    g_ptr_array_unref(predictor->hosts);
    g_free(predictor);
}

HostModel *predictor_add_host(Predictor *predictor, const Policy *policy)
{
    HostModel *model = host_model_new(policy);
    g_ptr_array_add(predictor->hosts, model);
    return model;
}
