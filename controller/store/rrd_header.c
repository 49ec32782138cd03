#include "controller/store/rrd_header.h"

/* What the entries so far have said of the archive that they describe. */
typedef struct {
    time_t file_step;
    time_t rows;
    bool averages;
} Listing;

static void add_source(RrdHeader *header, const rrd_info_t *type)
{
    const char *name = type->key + strlen("ds[");
    g_ptr_array_add(header->sources, g_strndup(name, strlen(name) - strlen("].type")));
    header->all_gauges &= g_str_equal(type->value.u_str, "GAUGE");
}

/* librrd divides by these numbers and indexes with them, unchecked. */
static bool take_count(RrdHeader *header, Listing *listing, const char *key, unsigned long count)
{
    if (g_str_equal(key, "last_update")) {
        header->last_update = (time_t)count;
        return count <= G_MAXUINT32;
    }
    if (g_str_has_suffix(key, "].cur_row"))
        return count < (unsigned long)listing->rows;

    if (g_str_equal(key, "step"))
        listing->file_step = (time_t)count;
    else if (g_str_has_suffix(key, "].rows"))
        listing->rows = (time_t)count;
    else if (!g_str_has_suffix(key, "].pdp_per_row"))
        return true;
    else if (count > (unsigned long)(G_MAXINT / listing->file_step))
        return false;
    else if (listing->averages)
        g_array_append_vals(header->averages,
                            &(RrdArchive){(time_t)count * listing->file_step, listing->rows}, 1);
    return count > 0 && count <= G_MAXINT;
}

static int compare_steps(const void *first, const void *second)
{
    const RrdArchive *one = first, *other = second;
    return (one->step > other->step) - (one->step < other->step);
}

RrdHeader *rrd_header_parse(const rrd_info_t *info, GError **error)
{
    g_autoptr(RrdHeader) header = g_new(RrdHeader, 1);
    *header = (RrdHeader){
        .sources = g_ptr_array_new_null_terminated(1, g_free, true),
        .all_gauges = true,
        .averages = g_array_new(false, false, sizeof(RrdArchive)),
    };
    Listing listing = {.file_step = 1};
    bool sane = true;
    for (; info && sane; info = info->next) {
        if (info->type == RD_I_CNT)
            sane = take_count(header, &listing, info->key, info->value.u_cnt);
        else if (info->type == RD_I_STR && g_str_has_suffix(info->key, "].cf"))
            listing.averages = g_str_equal(info->value.u_str, "AVERAGE");
        else if (info->type == RD_I_STR && g_str_has_suffix(info->key, "].type"))
            add_source(header, info);
    }
    if (!sane || listing.rows == 0 || header->sources->len == 0) {
        fail(error, "its header makes no sense");
        return NULL;
    }
    g_array_sort(header->averages, compare_steps);
    return g_steal_pointer(&header);
}

void rrd_header_free(RrdHeader *header)
{
    g_ptr_array_unref(header->sources);
    g_array_unref(header->averages);
    g_free(header);
}

bool rrd_header_check_gauges(const RrdHeader *header, const char *const *sources, GError **error)
{
    return (header->all_gauges &&
            g_strv_equal((const char *const *)header->sources->pdata, sources)) ||
           fail(error, "its data sources are not those in the index");
}
