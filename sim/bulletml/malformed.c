// XML that is not well formed: what can be forgiven, and how to explain the rest to an author.
#include "sim/bulletml/malformed.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// ---- Forgiving ----

static void blank(char *start, const char *end) {
    for (char *byte = start; byte < end; byte++)
        if (*byte != '\n' && *byte != '\r') *byte = ' ';
}

void malformed_mend(char *xml, size_t size, const struct bulletml_report *report) {
    const char *first = starts_with(xml, "\xEF\xBB\xBF") ? xml + 3 : xml;
    unsigned long line = 1;
    for (char *at = xml; at < xml + size; at++) {
        line += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
        if (starts_with(at, "<!--")) {
            char *inside = at + strlen("<!--"), *end = strstr(inside, "-->");
            if (!end) return;
            if (strstr(inside, "--") != end)
                report_warning(report, line, "XML allows no `--` inside a comment; it is ignored");
            blank(inside, end);
        } else if (starts_with(at, "<?xml ")) {
            char *end = at + 1 + strcspn(at + 1, "<>");
            if (*end != '>') return;
            if (at != first)
                report_warning(report, line,
                               "nothing may come before the XML declaration; it is ignored");
            blank(at, end + 1);
        }
    }
}

// ---- Explaining ----

static const char *explain_in_tag(const char *xml, size_t offset) {
    size_t before = offset - 1;
    while (isspace((unsigned char)xml[before])) before--;
    if (xml[before] == '=') return "an attribute's value needs straight quotes, as in type=\"aim\"";
    if ((unsigned char)xml[offset] > 0x7F)
        return "a tag holds a full-width space or another character that is not ASCII";
    if (xml[before] == '<') return "a tag's name must follow its `<` at once";
    if (xml[offset - 1] == '"' || xml[offset - 1] == '\'')
        return "a space must follow an attribute's value, or else a quote is missing before it";
    return "a tag holds only its name and attributes, as in <direction type=\"aim\">";
}

// Expat names only the byte at which it gave up. The markup before that byte tells why.
static const char *explain_byte(const char *xml, size_t offset, bool in_root) {
    unsigned char byte = (unsigned char)xml[offset];
    if (iscntrl(byte) && !isspace(byte)) return "there is a control character";
    if (byte == '<') return "a `>` or a closing quote is missing before this tag";
    for (size_t i = offset; i-- > 0 && xml[i] != '>';) {
        if (xml[i] == '&' && !memchr(xml + i, ';', offset - i)) return "write `&` as &amp;";
        if (xml[i] != '<') continue;
        if (starts_with(xml + i, "<!DOCTYPE")) return "the DOCTYPE is incomplete; delete it";
        if (xml[i + 1] == '!') return "a comment starts with <!-- and ends with -->";
        return explain_in_tag(xml, offset);
    }
    if (!in_root) return "there is text before the first tag; is this a BulletML file?";
    return "there is a character that XML does not allow";
}

static const char *explain(enum XML_Error code, const char *xml, size_t offset, bool in_root) {
    switch (code) {
    case XML_ERROR_NO_ELEMENTS: return "the file ends before it has a whole <bulletml>";
    case XML_ERROR_TAG_MISMATCH: return "this end tag does not match the element that is open";
    case XML_ERROR_DUPLICATE_ATTRIBUTE: return "a tag has the same attribute twice";
    case XML_ERROR_UNDEFINED_ENTITY: return "XML has no such &name;: write the character itself";
    case XML_ERROR_MISPLACED_XML_PI: return "nothing may come before the XML declaration";
    case XML_ERROR_UNCLOSED_TOKEN:
        if (starts_with(xml + offset, "<!--")) return "this comment is never closed with -->";
        return "the file ends inside a tag; a `>` or a closing quote is missing";
    case XML_ERROR_INVALID_TOKEN:
    case XML_ERROR_SYNTAX: return explain_byte(xml, offset, in_root);
    default: return XML_ErrorString(code);
    }
}

bool malformed_explain(XML_Parser parser, const char *xml, size_t size, const struct element *open,
                       const struct bulletml_report *report) {
    enum XML_Error code = XML_GetErrorCode(parser);
    unsigned long line = (unsigned long)XML_GetCurrentLineNumber64(parser);
    const char *name = open ? TAG_NAMES[open->tag] : NULL;
    if (open && code == XML_ERROR_TAG_MISMATCH)
        return report_error(report, line,
                            "malformed XML: expected </%s> here, to close the <%s> on line %lu",
                            name, name, open->line);
    if (open && code == XML_ERROR_NO_ELEMENTS)
        return report_error(report, open->line, "malformed XML: this <%s> is never closed", name);

    size_t offset = (size_t)XML_GetCurrentByteIndex64(parser);
    if (offset > size) offset = size;
    return report_error(report, line, "malformed XML: %s",
                        explain(code, xml, offset, open != NULL));
}
