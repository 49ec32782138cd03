/* An xl guest's configuration file and its entry in the autostart folder. */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"

/* Fills in what this host has for the guest, which may be nothing. */
void xl_files_read(const MigrationSettings *settings, const Wire__Guest *guest,
                   Wire__Definition *definition);

/* On the source. */
bool xl_files_disable_autostart(const MigrationSettings *settings, const Wire__Offer *offer,
                                GError **error);
bool xl_files_restore_autostart(const MigrationSettings *settings, const Wire__Offer *offer,
                                GError **error);
bool xl_files_remove(const MigrationSettings *settings, const Wire__Offer *offer, GError **error);

/* On the target. Another guest's file is never replaced. */
bool xl_files_install(const MigrationSettings *settings, const Wire__Offer *offer, GError **error);
bool xl_files_install_autostart(const MigrationSettings *settings, const Wire__Offer *offer,
                                GError **error);

/* The path of the guest's autostart entry, or NULL. */
char *xl_files_find_autostart(const MigrationSettings *settings, const Wire__Guest *guest);
