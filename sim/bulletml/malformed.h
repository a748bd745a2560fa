// XML that is not well formed: what can be forgiven, and how to explain the rest to an author.
#ifndef SIM_BULLETML_MALFORMED_H
#define SIM_BULLETML_MALFORMED_H

#include "sim/bulletml/document.h"
#include "sim/bulletml/expat_names.h"
#include "sim/bulletml/report.h"

// Blanks what libbulletml never looks at, so that expat cannot refuse it: the inside of each
// comment, and the XML declaration. Lines keep their numbers. A NUL must follow `xml`.
void malformed_mend(char *xml, size_t size, const struct bulletml_report *report);

// Reports why `parser` failed, and returns false. `open` is the innermost element, if known.
bool malformed_explain(XML_Parser parser, const char *xml, size_t size, const struct element *open,
                       const struct bulletml_report *report);

#endif
