// Writes a BulletML document as bs.
#ifndef SIM_BULLETML_TRANSLATE_H
#define SIM_BULLETML_TRANSLATE_H

#include "sim/bulletml/bulletml.h"
#include "sim/bulletml/document.h"

// The most that `entry` may have, and that a function's name keeps of a label.
enum { TRANSLATE_NAME_BYTES = 64 };

// As bulletml_translate, for a document that has passed grammar_check.
char *translate_document(struct document *document, const char *entry,
                         const struct bulletml_report *report);

#endif
