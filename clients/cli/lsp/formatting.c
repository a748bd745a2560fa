// Formats a document, as `volley fmt` does.
#include "clients/cli/lsp/answers.h"
#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"

#include <string.h>

cJSON *answer_formatting(struct question *question) {
    const struct document *document = question->document;
    if (document->in_doubt) {
        volley_fail(&question->refusal, "a change may have been lost; edit the script first");
        return NULL;
    }
    struct locator whole = {(const char *)document->text.bytes, document->text.size};
    bs_formatted formatted;
    // A script that cannot be read has a diagnostic already, and formatting on save must not nag.
    if (bs_format(whole.text, whole.size, 0, &formatted) != BS_OK) return NULL;

    cJSON *edits = cJSON_CreateArray();
    if (strcmp(formatted.text, whole.text) != 0) {
        cJSON *edit = rpc_append_object(edits);
        position_add_range(edit, "range", &whole, (span){0, (uint32_t)whole.size});
        cJSON_AddStringToObject(edit, "newText", formatted.text);
    }
    bs_formatted_free(&formatted);
    return edits;
}
