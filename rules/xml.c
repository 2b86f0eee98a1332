/* Reads XML with expat, within a limit on what entities may add. */
#include "rules/xml.h"

#include <glib.h>
#include <string.h>

enum {
    /* expat's own are 8 MiB and 100, which lets a manifest take gigabytes. */
    FREE_EXPANSION = 1024 * 1024,
    EXPANSION_FACTOR = 2,
    PATH_LIMIT = 256,
};

XML_Parser mb_xml_parser_new(const char *encoding)
{
    XML_Parser parser = XML_ParserCreate(encoding);
    if (!parser)
        g_error("out of memory");
    XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, FREE_EXPANSION);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, EXPANSION_FACTOR);
    return parser;
}

typedef struct {
    XML_Parser parser;
    GString *path; /* of the open element */
    GString *text;
    MbXmlVisitor *visit;
    void *data;
} Walk;

static void open_element(void *data, const char *name, G_GNUC_UNUSED const char **attributes)
{
    Walk *walk = data;
    g_string_append(g_string_append_c(walk->path, '/'), name);
    g_string_truncate(walk->text, 0);
}

static void add_text(void *data, const char *text, int length)
{
    g_string_append_len(((Walk *)data)->text, text, length);
}

static void close_element(void *data, const char *name)
{
    Walk *walk = data;
    if (walk->path->len <= PATH_LIMIT && !walk->visit(walk->path->str, g_strstrip(walk->text->str), walk->data))
        XML_StopParser(walk->parser, false);
    g_string_truncate(walk->path, walk->path->len - strlen(name) - 1);
    g_string_truncate(walk->text, 0);
}

bool mb_xml_visit(const char *xml, size_t size, MbXmlVisitor *visit, void *data)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Walk walk = { mb_xml_parser_new(NULL), path, text, visit, data };
    XML_SetUserData(walk.parser, &walk);
    XML_SetElementHandler(walk.parser, open_element, close_element);
    XML_SetCharacterDataHandler(walk.parser, add_text);
    bool is_read = XML_Parse(walk.parser, xml, (int)MIN(size, G_MAXINT), true) == XML_STATUS_OK ||
                   XML_GetErrorCode(walk.parser) == XML_ERROR_ABORTED;
    XML_ParserFree(walk.parser);
    return is_read;
}
