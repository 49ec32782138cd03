/* A libvirt guest's XML, made fit for the host that takes it. */
#pragma once

#include "common/wire.h"

/* Checks that the XML is the offered guest's, and replaces its pinning with the offer's. */
char *libvirt_xml_fit(const char *xml, const Wire__Offer *offer, GError **error);
