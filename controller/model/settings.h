/* The controller's configuration file. */
#pragma once

#include "common/config.h"
#include "common/wire.h"
#include "predictor/predictor.h"

enum {
    MBIT = 125000, /* in bytes. People give speeds in Mbit/s */
    MAX_MBITS = 10000000,
};

typedef enum {
    MODE_AUTO,
    MODE_ADVISE, /* decide and record, move nothing */
} Mode;

extern const char *const mode_names[];

/* What the settings say of one host. Its strings live as long as they do. */
typedef struct {
    const char *rack; /* NULL if unknown */
    const char *pool;
    const char *migration_address; /* "%h" stands for the host's name; NULL if unset */
    Mode mode;
    bool spare;
    bool share_cores;
    double longest_pause;
    double stage_time; /* 0 for no staging */
    double bandwidth;  /* bytes a second for each move; 0 for no limit */
    double link_speed; /* bytes a second, until a move has measured it */
    Policy policy;
} HostProfile;

typedef struct {
    int per_source; /* moves at once */
    int per_target;
    int per_cluster;
    int stages; /* at once, held or copying */
    int per_guest_hourly;
    int hosts_hourly; /* that are emptied automatically; 0 to go by the cluster's size */
    int reload_hosts; /* that a reload may make failing without confirmation */
} MoveLimits;

typedef struct {
    ConfigFile *file;
    const char *listen_address; /* NULL for any */
    int host_port;
    int api_port;
    const char *credential;
    const char *state_directory;
    double flush_interval;
    double silent_after;
    double down_after;
    double retry_after;
    GStrv notify; /* NULL for none */
    double notify_timeout;
    const char *const *excluded_guests; /* patterns; NULL for none */
    MoveLimits limits;
    GPtrArray *groups; /* the first is the file's top level, and holds every host */
} Settings;

/* Takes the file, also when it fails. */
Settings *settings_read(ConfigFile *file, GError **error);
Settings *settings_load(const char *path, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* Every group that holds the host has its say, in order, and the later wins. */
HostProfile *settings_profile(const Settings *settings, const char *host);
void host_profile_free(HostProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostProfile, host_profile_free)

bool settings_exclude_guest(const Settings *settings, const Wire__Guest *guest);
