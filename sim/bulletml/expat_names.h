// expat, under the names that it has had since 2.9.
#ifndef SIM_BULLETML_EXPAT_NAMES_H
#define SIM_BULLETML_EXPAT_NAMES_H

#include <expat.h>

// Older releases have only these forms, which 2.9 deprecates. Our documents are far too small for
// the width to matter.
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#endif

#endif
