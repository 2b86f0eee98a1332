/* One entry of compat.rules: which releases to keep out, where, and why. */
#pragma once

#include "rules/schema.h"
#include "rules/versions/ban.h"

typedef enum {
    MB_PIN_BLOCK,
    MB_PIN_CUDA_DRIVER,
    MB_PIN_TESTED,
    MB_PIN_COOLDOWN,
} MbPinKind;

typedef struct {
    MbPinKind kind;
    char *value;         /* of the key that names its kind: `jax>=0.3.15`, `550.54.14`, `jax==0.3.14`, `7` */
    MbBan *ban;          /* what it keeps out; NULL for a cooldown, where that takes a registry */
    unsigned days;       /* of a cooldown */
    GPtrArray *packages; /* of a cooldown: names; never NULL */
    char *reason;        /* NULL only for kinds other than a block */
    char *link;          /* an http or https address, or NULL */
    char *review;        /* YYYY-MM-DD, or NULL */
    MbBan *when;         /* it holds only while another dependency may resolve to one of these; or NULL */
    GPtrArray *branches; /* names or globs; empty for every live branch; never NULL */
} MbPinRule;

/* Each fails with MB_ERROR_CONFIG. */
MbPinRule *mb_pin_rule_new(MbPinKind kind, const char *value, GError **error);
/* Sets `reason`, `link`, `review` or `when`; or adds one name to `branches` or `packages`. */
bool mb_pin_rule_set(MbPinRule *rule, const char *key, const char *text, GError **error);

/* Returns @rule with another @value, as a rule of @kind: a narrowed block, or the block that a cooldown comes to. */
MbPinRule *mb_pin_rule_derive(const MbPinRule *rule, MbPinKind kind, const char *value, GError **error);
void mb_pin_rule_free(MbPinRule *rule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPinRule, mb_pin_rule_free)

/* Returns an empty array of MbPinRule, which owns its elements. */
GPtrArray *mb_pin_rules_new(void);

/* Lends the first of @rules that has the kind and the releases (for a cooldown, the packages) of @rule, or NULL. */
const MbPinRule *mb_pin_rules_find(const GPtrArray *rules, const MbPinRule *rule);

bool mb_pin_rule_covers_branch(const MbPinRule *rule, const char *branch);

/* Returns the rule as one line of YAML's keys and values after another, without indentation or line ends. */
GPtrArray *mb_pin_rule_write(const MbPinRule *rule);

MbSchemaReader mb_pin_rules_read; /* into a GPtrArray of MbPinRule */
