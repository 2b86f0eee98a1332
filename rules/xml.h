/* Reads XML with expat, within a limit on what entities may add. No external entity is read. */
#pragma once

#define XML_DTD /* declares the calls that set that limit */
#include <expat.h>
#include <stdbool.h>

/* @encoding overrides the declared one, unless it is NULL. The caller frees it with XML_ParserFree. */
XML_Parser mb_xml_parser_new(const char *encoding);

/* Gets an element as it closes: its @path, as "/project/version", and its trimmed @text. Returns whether to go on. */
typedef bool MbXmlVisitor(const char *path, const char *text, void *data);

/* Visits each element whose path has at most 256 bytes. Returns whether what it has read is well-formed. */
bool mb_xml_visit(const char *xml, size_t size, MbXmlVisitor *visit, void *data);
