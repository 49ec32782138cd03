#include "dom0d/xen/xl_files.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

static const MigrationSettings SOURCE = {.xl_definitions = "/proc/self/cwd/a",
                                         .xl_autostart = "/proc/self/cwd/a/auto"};
static const MigrationSettings TARGET = {.xl_definitions = "/proc/self/cwd/b",
                                         .xl_autostart = "/proc/self/cwd/b/auto"};
static const char UUID[] = "11feb0a7-0000-4000-8000-000000000001";
static const char TEXT[] = "# Mine.\nname = 'rank0'\ncpus = '8-9'";

static int enter_scratch_folder(void **folder)
{
    *folder = g_dir_make_tmp(NULL, NULL);
    return chdir(*folder) || g_mkdir_with_parents("a/auto", 0700) ||
           g_mkdir_with_parents("b", 0700);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

static int remove_scratch_folder(void **state)
{
    g_autofree char *folder = *state;
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *text)
{
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    assert_string_equal(text ? text : "(absent)", expected ? expected : "(absent)");
}

static Wire__Offer *offer_from(const MigrationSettings *settings, const char *pin)
{
    Wire__Offer *offer = wire_new(&wire__offer__descriptor);
    offer->guest = wire_new(&wire__guest__descriptor);
    offer->guest->name = g_strdup("rank0");
    offer->guest->uuid = g_strdup(UUID);
    offer->definition = wire_new(&wire__definition__descriptor);
    WIRE_APPEND(offer, vcpu_pins, g_strdup(pin));
    WIRE_APPEND(offer, vcpu_pins, g_strdup(""));
    xl_files_read(settings, offer->guest, offer->definition);
    return offer;
}

static void move(const MigrationSettings *from, const MigrationSettings *to, const char *pin)
{
    g_autoptr(Wire__Offer) offer = offer_from(from, pin);
    assert_true(xl_files_disable_autostart(from, offer, NULL));
    for (int repeat = 0; repeat < 2; repeat++) {
        assert_true(xl_files_install(to, offer, NULL));
        assert_true(xl_files_install_autostart(to, offer, NULL));
        assert_true(xl_files_remove(from, offer, NULL));
    }
}

static void the_file_and_its_link_move_and_the_pins_are_replaced(void **state G_GNUC_UNUSED)
{
    put("a/vm.cfg", TEXT);
    put("a/broken.cfg", "name = = (");
    assert_int_equal(symlink("../vm.cfg", "a/auto/10-vm") | symlink("../vm.cfg", "a/auto/again"),
                     0);
    move(&SOURCE, &TARGET, "0,1");
    assert_holds("a/vm.cfg", NULL);
    assert_int_equal(rmdir("a/auto"), 0);

    move(&TARGET, &SOURCE, "2");
    g_autofree char *expected = g_strconcat(
        TEXT, "\n# Added by Lifeboat, to fit this host's CPUs.\ncpus = [\"2\", \"all\"]\n", NULL);
    g_autoptr(Wire__Offer) back = offer_from(&SOURCE, "");
    assert_true(back->definition->autostart);
    assert_holds("a/vm.cfg", expected);
}

static void a_failed_move_puts_the_entry_back_as_it_was(void **state G_GNUC_UNUSED)
{
    put("a/auto/vm", TEXT);
    g_autoptr(Wire__Offer) offer = offer_from(&SOURCE, "0");
    assert_true(xl_files_disable_autostart(&SOURCE, offer, NULL));
    assert_holds("a/auto/vm", NULL);
    assert_true(xl_files_restore_autostart(&SOURCE, offer, NULL));
    assert_holds("a/auto/vm", TEXT);
}

static void another_guests_file_is_left_alone(void **state G_GNUC_UNUSED)
{
    put("a/compute.cfg", TEXT);
    put("b/compute.cfg", "name = 'rank1'\n");
    assert_int_equal(mkdir("b/auto", 0700) | symlink("../compute.cfg", "a/auto/compute") |
                         symlink("../compute.cfg", "b/auto/compute"),
                     0);
    move(&SOURCE, &TARGET, "0");
    assert_holds("b/auto/compute", "name = 'rank1'\n");
    g_autoptr(Wire__Offer) arrived = offer_from(&TARGET, "");
    assert_true(arrived->definition->autostart);
    assert_non_null(strstr(arrived->definition->path, UUID));
}

static void an_older_definition_on_the_target_is_kept_aside(void **state G_GNUC_UNUSED)
{
    put("a/vm.cfg", TEXT);
    put("b/vm.cfg", "name = 'rank0'\nmemory = 1\n");
    g_autoptr(Wire__Offer) offer = offer_from(&SOURCE, "0");
    assert_false(offer->definition->autostart);
    assert_true(xl_files_install(&TARGET, offer, NULL) && xl_files_install(&TARGET, offer, NULL));
    assert_holds("b/vm.cfg.before-lifeboat", "name = 'rank0'\nmemory = 1\n");
}

#define IN_SCRATCH_FOLDER(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, remove_scratch_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(the_file_and_its_link_move_and_the_pins_are_replaced),
        IN_SCRATCH_FOLDER(a_failed_move_puts_the_entry_back_as_it_was),
        IN_SCRATCH_FOLDER(another_guests_file_is_left_alone),
        IN_SCRATCH_FOLDER(an_older_definition_on_the_target_is_kept_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
