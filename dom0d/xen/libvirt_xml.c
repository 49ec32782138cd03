#include "dom0d/xen/libvirt_xml.h"

#include <libxml/parser.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

static xmlNode *child_named(xmlNode *parent, const char *name)
{
    for (xmlNode *child = xmlFirstElementChild(parent); child;
         child = xmlNextElementSibling(child)) {
        if (xmlStrEqual(child->name, BAD_CAST name))
            return child;
    }
    return NULL;
}

static bool child_says(xmlNode *parent, const char *name, const char *expected)
{
    g_autofree xmlChar *text = xmlNodeGetContent(child_named(parent, name));
    return xmlStrEqual(text, BAD_CAST expected);
}

static void remove_children(xmlNode *parent, const char *name)
{
    for (xmlNode *child; (child = child_named(parent, name));) {
        xmlUnlinkNode(child);
        xmlFreeNode(child);
    }
}

static void replace_pinning(xmlNode *domain, const Wire__Offer *offer)
{
    xmlUnsetProp(child_named(domain, "vcpu"), BAD_CAST "cpuset");
    remove_children(domain, "numatune");
    xmlNode *tuning = child_named(domain, "cputune");
    remove_children(tuning, "vcpupin");

    for (size_t i = 0; i < offer->n_vcpu_pins; i++) {
        if (!*offer->vcpu_pins[i])
            continue;
        if (!tuning)
            tuning = xmlNewChild(domain, NULL, BAD_CAST "cputune", NULL);
        g_autofree char *vcpu = g_strdup_printf("%zu", i);
        xmlNode *pin = xmlNewChild(tuning, NULL, BAD_CAST "vcpupin", NULL);
        xmlNewProp(pin, BAD_CAST "vcpu", BAD_CAST vcpu);
        xmlNewProp(pin, BAD_CAST "cpuset", BAD_CAST offer->vcpu_pins[i]);
    }
}

char *libvirt_xml_fit(const char *xml, const Wire__Offer *offer, GError **error)
{
    g_autoptr(xmlDoc) document = xmlReadMemory(
        xml, strlen(xml), NULL, "UTF-8", XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    xmlNode *domain = xmlDocGetRootElement(document);
    if (!child_says(domain, "uuid", offer->guest->uuid) ||
        !child_says(domain, "name", offer->guest->name)) {
        fail(error, "the XML is not that of the guest that was announced");
        return NULL;
    }
    replace_pinning(domain, offer);

    xmlChar *fitted = NULL;
    xmlDocDumpMemory(document, &fitted, &(int){0});
    return (char *)fitted;
}
