/* A server's list of refs is a row of packets, each after four hex digits that give its whole length. A ref's packet is
 * "ID NAME", and "0000" ends the list. Over HTTP, a heading with a "0000" of its own comes first. */
#include "bot/git/listing.h"

#include <string.h>

enum {
    LENGTH_DIGITS = 4,
    NAME_OFFSET = LENGTH_DIGITS + MB_OID_LENGTH + 1,
};

typedef enum {
    PACKET_PARTIAL,
    PACKET_HEADING,
    PACKET_REF,
    PACKET_OTHER, /* the end, an error, or rubbish */
} PacketKind;

typedef struct {
    PacketKind kind;
    const char *start;
    size_t length; /* of a heading or a ref */
} Packet;

static Packet packet_at(const GByteArray *received, size_t offset)
{
    static const char heading[] = "# service=";
    size_t left = received->len - offset;
    if (left < LENGTH_DIGITS)
        return (Packet){ .kind = PACKET_PARTIAL };
    const char *start = (const char *)received->data + offset;
    size_t length = 0;
    for (int i = 0; i < LENGTH_DIGITS; i++) {
        if (!g_ascii_isxdigit(start[i]))
            return (Packet){ .kind = PACKET_OTHER };
        length = length * 16 + (size_t)g_ascii_xdigit_value(start[i]);
    }
    if (length > left)
        return (Packet){ .kind = PACKET_PARTIAL };
    if (offset == 0 && length > LENGTH_DIGITS + strlen(heading) &&
        memcmp(start + LENGTH_DIGITS, heading, strlen(heading)) == 0)
        return (Packet){ length + LENGTH_DIGITS > left ? PACKET_PARTIAL : PACKET_HEADING, start,
                         length + LENGTH_DIGITS };
    bool is_ref = length > NAME_OFFSET && g_ascii_isxdigit(start[NAME_OFFSET - 2]) && start[NAME_OFFSET - 1] == ' ' &&
                  memcmp(start + LENGTH_DIGITS, "ERR ", strlen("ERR ")) != 0;
    return (Packet){ is_ref ? PACKET_REF : PACKET_OTHER, start, length };
}

/* Steps over a heading or a ref. At anything else it stays, and returns false. */
static bool step(const GByteArray *received, size_t *offset, Packet *packet)
{
    *packet = packet_at(received, *offset);
    if (packet->kind != PACKET_HEADING && packet->kind != PACKET_REF)
        return false;
    *offset += packet->length;
    return true;
}

bool mb_listing_is_complete(const GByteArray *received, size_t *checked)
{
    Packet packet;
    while (step(received, checked, &packet))
        continue;
    return packet.kind == PACKET_OTHER;
}

static bool name_begins(Packet ref, const char *prefix)
{
    return ref.length - NAME_OFFSET >= strlen(prefix) && memcmp(ref.start + NAME_OFFSET, prefix, strlen(prefix)) == 0;
}

/* Takes the commit that @ref is at out of @commits, and returns whether it was there. */
static bool strike_off(GArray *commits, Packet ref)
{
    for (guint i = 0; commits && i < commits->len; i++) {
        if (memcmp(ref.start + LENGTH_DIGITS, g_array_index(commits, MbOid, i).hex, MB_OID_LENGTH) == 0) {
            g_array_remove_index_fast(commits, i);
            return true;
        }
    }
    return false;
}

static bool lists_all(const GByteArray *received, const GArray *commits)
{
    g_autoptr(GArray) unseen = g_array_copy((GArray *)commits);
    Packet packet;
    for (size_t offset = 0; step(received, &offset, &packet);)
        if (packet.kind == PACKET_REF)
            strike_off(unseen, packet);
    return unseen->len == 0;
}

GByteArray *mb_listing_narrow(const GByteArray *received, MbInterest interest)
{
    bool needs_branches = !interest.footing || !lists_all(received, interest.footing);
    g_autoptr(GArray) unseen = interest.footing ? g_array_copy((GArray *)interest.footing) : NULL;
    GByteArray *kept = g_byte_array_new();
    size_t offset = 0;
    size_t refs = 0;
    for (Packet packet; step(received, &offset, &packet);) {
        /* The first ref carries the server's capabilities. */
        if (packet.kind == PACKET_HEADING || refs++ == 0 || strike_off(unseen, packet) ||
            (interest.ref && name_begins(packet, interest.ref)) ||
            (needs_branches && (name_begins(packet, "refs/heads/") || name_begins(packet, "refs/tags/"))))
            g_byte_array_append(kept, (const guint8 *)packet.start, (guint)packet.length);
    }
    return g_byte_array_append(kept, received->data + offset, (guint)(received->len - offset));
}
