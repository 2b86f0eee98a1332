/* Reads the address of a repository, and tells whether it is on a given forge. */
#pragma once

#include "rules/error.h"

#define MB_GITHUB_SITE "https://github.com"

/* Returns @url as it is or, if it is a local path, made absolute against the directory @base. */
char *mb_location_absolute(const char *url, const char *base);

/* Whether @text is OWNER/NAME. */
bool mb_location_is_name(const char *text);

/* Returns a forge's web address in its plain form, with no slash at the end. Fails with MB_ERROR_CONFIG. */
char *mb_location_parse_site(const char *text, GError **error);

/* Returns OWNER/NAME if @url (HTTP or SSH) is a repository on the forge at @site, else NULL. */
char *mb_location_name_on_site(const char *url, const char *site);

/* Returns @url without the credentials that an HTTP address may hold. */
char *mb_location_without_secret(const char *url);
