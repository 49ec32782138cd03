#include "dom0d/move/throttle.h"

/* A pass that takes less is not worth disturbing the guest for. */
static const double BRIEF_SECONDS = 0.5;

/* What a pause takes besides the copy: suspending, attaching devices and the handover. */
static const double HANDOVER_SECONDS = 2;

/* How long the controller may wait before it tries a failed move again, by default. */
static const double RETRY_SECONDS = 960;

/* Each pass as a share of the last: what counts as getting somewhere, and what a cap aims at. */
static const double CONVERGING = 0.7;
static const double CAPPED_SHARE = 0.3;

/* Points get further apart, so that a few cover hours. */
static const double POINT_SPACING = 1.3;

void curve_add(Curve *curve, double seconds, double bytes)
{
    size_t count = curve->count;
    bool crowded = count >= 2 && curve->points[count - 1].seconds <
                                     POINT_SPACING * curve->points[count - 2].seconds;
    curve->count += !crowded && count < CURVE_POINTS;
    curve->points[curve->count - 1].seconds = seconds;
    curve->points[curve->count - 1].bytes = bytes;
}

/* For no more than the curve's last bytes. */
static double seconds_to_rewrite(const Curve *curve, double bytes)
{
    double seconds = 0, before = 0;
    for (size_t i = 0; i < curve->count; i++) {
        double reached = curve->points[i].bytes;
        if (reached >= bytes)
            return seconds +
                   (curve->points[i].seconds - seconds) * (bytes - before) / (reached - before);
        seconds = curve->points[i].seconds;
        before = reached;
    }
    return seconds;
}

static bool is_within_pause(const Prospect *prospect, double bytes)
{
    return prospect->longest_pause == 0 ||
           bytes * prospect->seconds_a_byte + HANDOVER_SECONDS <= prospect->longest_pause;
}

bool throttle_may_stop(const Prospect *prospect, double bytes)
{
    double seconds = bytes * prospect->seconds_a_byte;
    bool last_try = prospect->seconds_left > 0 &&
                    prospect->seconds_left < RETRY_SECONDS + (LIVE_PASSES + 1) * seconds;
    return is_within_pause(prospect, bytes) || last_try || seconds < BRIEF_SECONDS;
}

Restraint throttle_decide(const Prospect *prospect)
{
    const Curve *curve = &prospect->curve;
    double bytes = curve->count ? curve->points[curve->count - 1].bytes : 0;
    double seconds = bytes * prospect->seconds_a_byte;
    if (seconds < BRIEF_SECONDS)
        return (Restraint){WIRE__METHOD__LIVE, prospect->cap};

    double capped_seconds = seconds / (1 - CAPPED_SHARE) + HANDOVER_SECONDS;
    bool pressed = prospect->seconds_left > 0 && prospect->seconds_left < capped_seconds;
    if (!pressed && seconds_to_rewrite(curve, CONVERGING * bytes) > seconds)
        return (Restraint){WIRE__METHOD__LIVE, prospect->cap};

    double share = seconds_to_rewrite(curve, CAPPED_SHARE * bytes) / seconds;
    unsigned cap = MAX(prospect->cap * MIN(share, 1), LEAST_CAP);
    if (pressed || (cap == LEAST_CAP && is_within_pause(prospect, bytes)))
        return (Restraint){WIRE__METHOD__STOP_AND_COPY, LEAST_CAP};
    return (Restraint){WIRE__METHOD__CAPPED, cap};
}
