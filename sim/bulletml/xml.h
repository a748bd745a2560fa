// Reads XML into a document's tree. Any element of BulletML may hold any other, as yet.
#ifndef SIM_BULLETML_XML_H
#define SIM_BULLETML_XML_H

#include "sim/bulletml/document.h"
#include "sim/bulletml/report.h"

bool xml_read(struct document *document, const char *xml, size_t size,
              const struct bulletml_report *report);

#endif
