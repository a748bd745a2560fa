// Reduces a document to what libbulletml would run, which is more than BulletML's DTD allows.
#ifndef SIM_BULLETML_GRAMMAR_H
#define SIM_BULLETML_GRAMMAR_H

#include "sim/bulletml/document.h"
#include "sim/bulletml/report.h"

// Takes out, with a warning, each element that would be ignored. Parses formulas, and resolves
// references. Fails if a top action leads to something that cannot be run.
bool grammar_check(struct document *document, const struct bulletml_report *report);

#endif
