/* The parts of the Xen back end that need no Xen: the lab has no device to pass through. */
#include "dom0d/xen/libvirt_xml.h"
#include "dom0d/xen/xen.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_obstacle(libxl_domain_config config, const char *expected)
{
    g_autoptr(GError) error = NULL;
    bool movable = xen_check_movable(&config, &error);
    assert_int_equal(movable, !expected);
    if (error && expected)
        assert_non_null(strstr(error->message, expected));
}

static void what_ties_a_guest_to_its_host_is_named(void **state G_GNUC_UNUSED)
{
    assert_obstacle((libxl_domain_config){.b_info.type = LIBXL_DOMAIN_TYPE_PVH}, NULL);
    assert_obstacle((libxl_domain_config){.b_info.type = LIBXL_DOMAIN_TYPE_PV}, NULL);
    assert_obstacle((libxl_domain_config){.num_pcidevs = 1}, "passed through");
    assert_obstacle((libxl_domain_config){.num_usbdevs = 1}, "passed through");
    assert_obstacle((libxl_domain_config){.b_info.num_vnuma_nodes = 2}, "NUMA");

    libxl_domain_config unwilling = {0};
    libxl_defbool_set(&unwilling.b_info.disable_migrate, false);
    assert_obstacle(unwilling, NULL);
    libxl_defbool_set(&unwilling.b_info.disable_migrate, true);
    assert_obstacle(unwilling, "nomigrate");
}

static void libvirts_pins_are_replaced_and_its_guest_is_checked(void **state G_GNUC_UNUSED)
{
    static const char xml[] =
        "<domain><name>a&amp;b</name><uuid>u</uuid><vcpu cpuset='8-9'>2</vcpu>"
        "<cputune><shares>5</shares><vcpupin vcpu='0' cpuset='8'/></cputune>"
        "<numatune/></domain>";
    Wire__Guest guest = {.name = "a&b", .uuid = "u"};
    Wire__Offer offer = {.guest = &guest, .n_vcpu_pins = 2, .vcpu_pins = (char *[]){"", "0,1"}};
    g_autofree char *fitted = libvirt_xml_fit(xml, &offer, NULL);
    assert_non_null(strstr(fitted, "<vcpu>2</vcpu><cputune><shares>5</shares>"
                                   "<vcpupin vcpu=\"1\" cpuset=\"0,1\"/></cputune></domain>"));

    assert_null(libvirt_xml_fit("<domain>", &offer, NULL));
    guest.uuid = "another";
    assert_null(libvirt_xml_fit(xml, &offer, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_ties_a_guest_to_its_host_is_named),
        cmocka_unit_test(libvirts_pins_are_replaced_and_its_guest_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
