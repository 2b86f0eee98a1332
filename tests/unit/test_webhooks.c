/* Signatures, and the events that GitHub's and Gitea's payloads give. */
#include <jansson.h>

#include "tests/unit/unit.h"

#include "webhooks/payload.h"
#include "webhooks/signature.h"
#include "webhooks/skim.h"
#include "webhooks/socket.h"

#define VECTOR "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
#define VECTOR_SECRET "It's a Secret to Everybody"
#define ZERO "0000000000000000000000000000000000000000"
#define SEALED "Merge\\n\\nMergebot-Tree: 1234567890123456789012345678901234567890"
#define PULL "'pull_request':{'number':7,'head':{'ref':'fix','repo':null},'base':{'ref':'v1'}}"
#define APP "'repository':{'full_name':'acme/app'}"

static bool is_signed(const char *header, const char *body, const char *secret, const char *old_secret)
{
    MbSignature signature;
    const char *const secrets[] = { secret, old_secret, NULL };
    return mb_signature_parse(header, &signature) && mb_signature_matches(&signature, body, strlen(body), secrets);
}

TEST(githubs_test_vector_passes_with_either_secret)
{
    assert_true(is_signed("sha256=" VECTOR, "Hello, World!", VECTOR_SECRET, NULL));
    assert_true(is_signed("sha256=" VECTOR, "Hello, World!", VECTOR_SECRET, "other"));
    assert_true(is_signed("sha256=" VECTOR, "Hello, World!", "other", VECTOR_SECRET));
    assert_false(is_signed("sha256=" VECTOR, "Hello, World!", "other", "another"));
    assert_false(is_signed("sha256=" VECTOR, "Hello, World!\n", VECTOR_SECRET, NULL));
}

TEST(every_character_of_a_signature_counts)
{
    for (size_t i = 0; i < strlen("sha256=" VECTOR); i++) {
        char header[] = "sha256=" VECTOR;
        header[i] = header[i] == '0' ? '1' : '0';
        assert_false(is_signed(header, "Hello, World!", VECTOR_SECRET, NULL));
        header[i] = 'g';
        assert_false(mb_signature_parse(header, &(MbSignature){ 0 }));
        header[i] = '\0';
        assert_false(mb_signature_parse(header, &(MbSignature){ 0 }));
    }
    assert_false(is_signed("sha256=" VECTOR "00", "Hello, World!", VECTOR_SECRET, NULL));
}

/* In @text, ' stands for ". The copy has no NUL at its end, so that ASan sees a read past it. */
static MbEvent *parse(const char *name, const char *delivery, const char *text, MbPayloadFault *fault)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    g_autofree char *body = g_memdup2(json, MAX(strlen(json), 1));
    return mb_payload_parse(name, delivery, body, strlen(json), fault);
}

static char *describe(const MbEvent *event)
{
    static const char *const kinds[] = {
        "other", "push", "tag", "pull", "review", "command", "checks", "repositories"
    };
    static const char *const actions[] = { "", " opened", " updated", " closed", " labelled" };
    GString *text = g_string_new(kinds[event->kind]);
    if (event->repository)
        g_string_append_printf(text, " in %s", event->repository);
    if (event->installation)
        g_string_append_printf(text, " @%ld", (long)event->installation);
    if (event->pull)
        g_string_append_printf(text, " #%ld", (long)event->pull);
    if (event->branch)
        g_string_append_printf(text, " %s", event->branch);
    if (event->base)
        g_string_append_printf(text, " into %s", event->base);
    g_string_append_printf(text, "%s%s%s%s%s", actions[event->action], event->is_deleted ? " deleted" : "",
                           event->is_forced ? " forced" : "", event->is_sealed ? " sealed" : "",
                           event->removes_all ? " -all" : "");
    for (guint i = 0; i < event->added->len; i++)
        g_string_append_printf(text, " +%s", (char *)event->added->pdata[i]);
    for (guint i = 0; i < event->removed->len; i++)
        g_string_append_printf(text, " -%s", (char *)event->removed->pdata[i]);
    return g_string_free(text, false);
}

static void assert_event(const char *name, const char *body, const char *expected)
{
    static const char *const faults[] = { "malformed", "too deep", "too many values" };
    MbPayloadFault fault = MB_PAYLOAD_MALFORMED;
    g_autoptr(MbEvent) event = parse(name, "id", body, &fault);
    g_autofree char *found = event ? describe(event) : g_strdup(faults[fault]);
    if (!g_str_equal(found, expected))
        fail_msg("%s %.200s: expected '%s', found '%s'", name, body, expected, found);
}

static const struct {
    const char *name;
    const char *body;
    const char *expected;
} payloads[] = {
    /* GitHub */
    { "ping", "{'zen':'Keep it simple.'}", "other" },
    { "novelty", "{'ref':'refs/heads/v1'," APP "}", "other in acme/app" },
    { "push", "{'ref':'refs/heads/a/v1','installation':{'id':5000000000}," APP "}",
      "push in acme/app @5000000000 a/v1" },
    { "push", "{'ref':'refs/heads/v1','forced':true,'commits':[{}]}", "push v1 forced" },
    { "push", "{'ref':'refs/heads/v1','forced':false,'commits':[]}", "push v1" },
    { "push", "{'ref':'refs/heads/v1','after':'" ZERO "','deleted':true,'head_commit':null}", "push v1 deleted" },
    { "push", "{'ref':'refs/tags/v1'}", "tag" },
    { "push", "{'ref':'refs/notes/commits'}", "other" },
    { "push", "{'ref':'refs/heads/v1','after':'b','head_commit':{'id':'b','message':'" SEALED "'}}", "push v1 sealed" },
    { "push", "{'ref':'refs/heads/v1','after':'b','head_commit':{'id':'b','message':'" SEALED "\\nMore'}}", "push v1" },
    { "push", "{'ref':'refs/heads/v1','after':'b','commits':[{'id':'a','message':'" SEALED "'},{'id':'b'}]}",
      "push v1" },
    { "push", "{'ref':'refs/heads/v1','after':'b','head_commit':{'id':'b','message':'a\\u0000b'}}", "push v1" },
    { "pull_request", "{'action':'opened'," PULL "}", "pull #7 fix into v1 opened" },
    { "pull_request", "{'action':'reopened'," PULL "}", "pull #7 fix into v1 opened" },
    { "pull_request", "{'action':'ready_for_review'," PULL "}", "pull #7 fix into v1 opened" },
    { "pull_request", "{'action':'synchronize'," PULL "}", "pull #7 fix into v1 updated" },
    { "pull_request", "{'action':'closed'," PULL "}", "pull #7 fix into v1 closed" },
    { "pull_request", "{'action':'labeled'," PULL "}", "pull #7 fix into v1 labelled" },
    { "issue_comment", "{'issue':{'number':7,'pull_request':{}},'comment':{'body':'/merge'}}", "command #7" },
    { "issue_comment", "{'issue':{'number':7,'pull_request':{}},'comment':{'body':'> /merge'}}", "other" },
    { "issue_comment", "{'issue':{'number':7,'pull_request':null},'comment':{'body':'/merge'}}", "other" },
    { "pull_request", "{'action':'edited','changes':{'title':{'from':'x'}}," PULL "}", "pull #7 fix into v1" },
    { "pull_request", "{'action':'edited','changes':{'base':{'ref':{'from':'v0'}}}," PULL "}",
      "pull #7 fix into v1 updated" },
    { "pull_request_review", "{'action':'submitted'," PULL "}", "review #7 fix into v1" },
    { "status", "{'state':'success'}", "checks" },
    { "check_run", "{'action':'created'}", "other" },
    { "check_run", "{'action':'completed'}", "checks" },
    { "check_suite", "{'action':'completed'}", "checks" },
    { "workflow_run", "{'action':'completed'}", "checks" },
    { "installation", "{'action':'created','repositories':[{'full_name':'a/b'},{'full_name':'a/..'},7]}",
      "repositories +a/b" },
    { "installation", "{'action':'deleted','repositories':[{'full_name':'a/b'}]}", "repositories -all -a/b" },
    { "installation", "{'action':'suspend','installation':{'id':3}}", "repositories @3 -all" },
    { "installation", "{'action':'unsuspend','installation':{'id':3}}", "repositories @3" },
    { "installation_repositories",
      "{'repositories_added':[{'full_name':'a/b'}],'repositories_removed':[{'full_name':'a/c'}]}",
      "repositories +a/b -a/c" },
    { "repository", "{'action':'archived'," APP "}", "repositories in acme/app -acme/app" },
    { "repository", "{'action':'unarchived'," APP "}", "repositories in acme/app +acme/app" },
    { "repository", "{'action':'publicized'," APP "}", "other in acme/app" },
    { "repository", "{'action':'renamed','changes':{'repository':{'name':{'from':'old'}}}," APP "}",
      "repositories in acme/app +acme/app -acme/old" },
    { "repository", "{'action':'renamed','changes':{'repository':{'name':{'from':'App'}}}," APP "}",
      "repositories in acme/app +acme/app" },
    { "repository", "{'action':'transferred','changes':{'owner':{'from':{'user':{'login':'ann'}}}}," APP "}",
      "repositories in acme/app +acme/app -ann/app" },

    /* Gitea */
    { "push", "{'ref':'refs/heads/v1','after':'b','commits':[{'id':'b','message':'" SEALED "\\n'},{'id':'a'}]}",
      "push v1 sealed" },
    { "push", "{'ref':'refs/heads/v1','after':'b','commits':[{'id':'b'},{'id':'a','message':'" SEALED "\\n'}]}",
      "push v1" },
    { "push", "{'ref':'refs/heads/v1','before':'b','after':'a','commits':[]}", "push v1 forced" },
    { "push", "{'ref':'refs/heads/v1','before':'" ZERO "','after':'a','commits':[]}", "push v1" },
    { "push", "{'ref':'refs/tags/v1','before':'a','after':'" ZERO "','commits':[]}", "tag deleted" },
    { "delete", "{'ref':'a/v1','ref_type':'branch'}", "push a/v1 deleted" },
    { "delete", "{'ref':'v1','ref_type':'tag'}", "tag deleted" },
    { "pull_request", "{'action':'synchronized'," PULL "}", "pull #7 fix into v1 updated" },
    { "pull_request", "{'action':'edited','changes':{'ref':{'from':'v0'}}," PULL "}", "pull #7 fix into v1 updated" },
    { "pull_request_approved", "{'action':'reviewed'," PULL "}", "review #7 fix into v1" },
    { "pull_request_rejected", "{'action':'reviewed'," PULL "}", "review #7 fix into v1" },
    { "pull_request_comment", "{'action':'reviewed'," PULL "}", "review #7 fix into v1" },

    /* Fields that are not what they should be */
    { "push", "{'ref':7,'repository':[],'installation':{'id':-1}}", "other" },
    { "push", "{'ref':'refs/heads/v1','commits':[null,3],'repository':{'full_name':'acme/app/../x'}}", "push v1" },
    { "ping", "{'repository':{'full_name':'acme/app\\u0000x'}}", "other" },
    { "ping", "{'repository':{'full_name':'acme/app\\n'}}", "other" },
    { "pull_request", "{'pull_request':{'number':'7'}}", "other" },
    { "repository", "{'action':'renamed'}", "other" },

    /* Encodings */
    { "push", "payload=%7B%22ref%22:+%22refs%2fheads%2Fa%2Bb%26%C3%A9%22%7D", "push a+b&\xc3\xa9" },
    { "push", "not_payload=1&payload={'ref':'refs/heads/v1'}&more=2", "push v1" },
    { "push", "\r\n {'a':'&payload=','ref':'refs/heads/a+%41'}\r\n", "push a+%41" },
    { "push", "", "malformed" },
    { "push", "[]", "malformed" },
    { "push", "{}{}", "malformed" },
    { "push", "{'ref':'\\", "malformed" },
    { "push", "{'ref':'\xff'}", "malformed" },
    { "push", "payload=", "malformed" },
    { "push", "payload={}%2", "malformed" },
    { "push", "other={}&", "malformed" },

    /* Members that are not read */
    { "push", "{'a':{'ref':'refs/tags/x'} , 'ref' : 'refs/heads/v1','b':[1,-2.5e+3,true,false,null,{}]}", "push v1" },
    { "push", "{'a':'\\\\','ref':'refs/heads/v1','b':'\\',\\'ref\\':\\''}", "push v1" },
    { "push", "{'a':'\\ud800','b':99999999999999999999,'r\\u0065f':'refs/heads/v1'}", "push v1" },
    { "push", "{'a':1,}", "malformed" },
    { "push", "{,'a':1}", "malformed" },
    { "push", "{'a':[1}}", "malformed" },
    { "push", "{'a':1 'b':2}", "malformed" },
    { "push", "{'a' 1}", "malformed" },
    { "push", "{'a':}", "malformed" },
    { "push", "{'a':nul}", "malformed" },
    { "push", "{'a':-}", "malformed" },
    { "push", "{'a':tru", "malformed" },
};

TEST(each_payload_gives_its_event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++)
        assert_event(payloads[i].name, payloads[i].body, payloads[i].expected);
}

TEST(only_names_that_git_allows_are_branches)
{
    static const char *const invalid[] = { "",     "-f", "HEAD", "a..b",  "a b",    "a\\nb",    "a:b",     "a~1",
                                           "a^",   "a*", "a?",   "a[",    "/a",     "a/",       "a//b",    ".a",
                                           "a/.b", "a.", "a@{",  "a\\\\", "a.lock", "a.lock/b", "a\\u007f" };
    for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++) {
        g_autofree char *body = g_strdup_printf("{'ref':'refs/heads/%s'}", invalid[i]);
        assert_event("push", body, "push");
    }
    assert_event("push", "{'ref':'refs/heads/<b>@x/$(a.locks)'}", "push <b>@x/$(a.locks)");
}

static char *repeat(const char *start, const char *piece, size_t count, const char *end)
{
    GString *text = g_string_new(start);
    for (size_t i = 0; i < count; i++)
        g_string_append(text, piece);
    return g_string_free(g_string_append(text, end), false);
}

TEST(depth_and_count_are_limited_but_not_inside_texts)
{
    for (size_t arrays = 63; arrays <= 64; arrays++) {
        g_autofree char *opening = repeat("{'a':", "[", arrays, "");
        g_autofree char *body = repeat(opening, "]", arrays, "}");
        assert_event("ping", body, arrays == 63 ? "other" : "too deep");
    }
    g_autofree char *quoted = repeat("{'a':'\\'", "[{,", 300000, "'}");
    assert_event("ping", quoted, "other");
    g_autofree char *tiny = repeat("{'commits':[", "{},", 300000, "{}]}");
    assert_event("ping", tiny, "too many values");
    g_autofree char *unread = repeat("{'added':[", "{},", 300000, "{}]}");
    assert_event("ping", unread, "other");
}

static bool starts_with_k(const char *key, size_t length)
{
    return length > 0 && key[0] == 'k';
}

static json_t *random_value(GRand *rand, int depth)
{
    static const char *const texts[] = { "", "k", "k{", "ka", "a", "b[", "c,:" };
    static const char *const odd[] = { "\"", "\\", "{", "[", "\\\"}", "\xc3\xa9\n" };
    switch (g_rand_int_range(rand, 0, depth > 0 ? 9 : 4)) {
    case 0:
        return json_string(odd[g_rand_int_range(rand, 0, G_N_ELEMENTS(odd))]);
    case 1:
        return json_real(g_rand_double_range(rand, -1e30, 1e30));
    case 2:
        return json_boolean(g_rand_boolean(rand));
    case 3:
        return json_null();
    default:
        break;
    }
    json_t *node = g_rand_boolean(rand) ? json_object() : json_array();
    for (int left = g_rand_int_range(rand, 0, 5); left > 0; left--) {
        json_t *value = random_value(rand, depth - 1);
        if (json_is_array(node))
            json_array_append_new(node, value);
        else
            json_object_set_new(node, texts[g_rand_int_range(rand, 0, G_N_ELEMENTS(texts))], value);
    }
    return node;
}

static void drop_unread(json_t *node)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(node, next, key, value)
    {
        drop_unread(value);
        if (!starts_with_k(key, strlen(key)))
            json_object_del(node, key);
    }
    for (size_t i = 0; i < json_array_size(node); i++)
        drop_unread(json_array_get(node, i));
}

TEST(skimming_leaves_what_dropping_from_the_parsed_value_would)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        json_auto_t *value = random_value(rand, 5);
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | (round % 2 ? JSON_COMPACT : JSON_INDENT(1)));
        size_t size = strlen(text);
        size_t cost = 0;
        assert_true(mb_json_skim(text, &size, starts_with_k, &cost, &(MbPayloadFault){ 0 }));
        text[size] = '\0';

        drop_unread(value);
        g_autofree char *expected = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        assert_string_equal(text, expected);
    }
}

TEST(unsigned_headers_are_kept_only_if_harmless)
{
    MbPayloadFault fault;
    g_autoptr(MbEvent) plain = parse("push", "72d3162e-cc78-11e3-81ab-4c9367dc0958", "{}", &fault);
    assert_string_equal(plain->name, "push");
    assert_string_equal(plain->delivery, "72d3162e-cc78-11e3-81ab-4c9367dc0958");

    g_autofree char *lengthy = g_strnfill(65, 'a');
    const char *const odd[] = { NULL, "", "<b>", "a\n", lengthy };
    for (size_t i = 0; i < G_N_ELEMENTS(odd); i++) {
        g_autoptr(MbEvent) event = parse(odd[i], odd[i], "{}", &fault);
        assert_string_equal(event->name, "other");
        assert_string_equal(event->delivery, "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a");
    }
}

TEST(a_host_is_listed_or_cannot_be_rebound)
{
    const char *const names[] = { "bot.example", NULL };
    const char *const known[] = { "bot.example", "BOT.example:80", "localhost:1", "127.0.0.1", "[::1]:8081" };
    const char *const unknown[] = { NULL, "", ":80", "example", "bot.example.test", "127.0.0.1.test", "localhost@a" };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        assert_true(mb_socket_host_is_known(known[i], names));
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        assert_false(mb_socket_host_is_known(unknown[i], names));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(githubs_test_vector_passes_with_either_secret),
        cmocka_unit_test(every_character_of_a_signature_counts),
        cmocka_unit_test(each_payload_gives_its_event),
        cmocka_unit_test(only_names_that_git_allows_are_branches),
        cmocka_unit_test(depth_and_count_are_limited_but_not_inside_texts),
        cmocka_unit_test(skimming_leaves_what_dropping_from_the_parsed_value_would),
        cmocka_unit_test(unsigned_headers_are_kept_only_if_harmless),
        cmocka_unit_test(a_host_is_listed_or_cannot_be_rebound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
