/* Cuts files into pieces, at each line's end or after 64 bytes, and counts the bytes in the pieces that they share. */
#include "bot/git/merge/similarity.h"

#include "bot/git/merge/content.h"

enum {
    PIECE_LIMIT = 64,
    GIT_BUCKETS = 100000, /* about as many pieces as git's hash tells apart; it takes the rest for equal */
};

static const double LEAST_MARGIN = 0.05;
static const guint64 FNV_OFFSET = 0xcbf29ce484222325;
static const guint64 FNV_PRIME = 0x100000001b3;

typedef struct {
    guint64 hash;
    size_t length;
} Piece;

struct MbFingerprint {
    GArray *pieces; /* by hash */
    size_t size;
    size_t tail; /* the length of an unfinished last piece, which older versions of git leave out */
};

static int compare_pieces(const void *a, const void *b)
{
    guint64 one = ((const Piece *)a)->hash;
    guint64 two = ((const Piece *)b)->hash;
    return (one > two) - (one < two);
}

MbFingerprint *mb_fingerprint_new(GBytes *content)
{
    size_t size = 0;
    const guchar *bytes = g_bytes_get_data(content, &size);
    bool is_text = !mb_content_is_binary(content);
    GArray *pieces = g_array_new(false, false, sizeof(Piece));
    Piece piece = { FNV_OFFSET, 0 };
    for (size_t i = 0; i < size; i++) {
        if (is_text && bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n')
            continue;
        piece.hash = (piece.hash ^ bytes[i]) * FNV_PRIME;
        if (++piece.length == PIECE_LIMIT || bytes[i] == '\n') {
            g_array_append_val(pieces, piece);
            piece = (Piece){ FNV_OFFSET, 0 };
        }
    }
    if (piece.length > 0)
        g_array_append_val(pieces, piece);
    g_array_sort(pieces, compare_pieces);

    MbFingerprint *fingerprint = g_new(MbFingerprint, 1);
    *fingerprint = (MbFingerprint){ pieces, size, piece.length };
    return fingerprint;
}

void mb_fingerprint_free(MbFingerprint *fingerprint)
{
    if (!fingerprint)
        return;
    g_array_unref(fingerprint->pieces);
    g_free(fingerprint);
}

MbSimilarity mb_fingerprint_compare(const MbFingerprint *a, const MbFingerprint *b)
{
    size_t shared = 0;
    for (guint i = 0, j = 0; i < a->pieces->len && j < b->pieces->len;) {
        const Piece *one = &g_array_index(a->pieces, Piece, i);
        const Piece *two = &g_array_index(b->pieces, Piece, j);
        int order = compare_pieces(one, two);
        shared += order == 0 ? one->length : 0;
        i += order <= 0;
        j += order >= 0;
    }
    double size = (double)MAX(a->size, b->size);
    double tail = (double)MIN(MIN(a->tail, b->tail), shared) / size;
    double collisions = (double)MAX(a->pieces->len, b->pieces->len) / GIT_BUCKETS;
    return (MbSimilarity){ (double)shared / size, LEAST_MARGIN + tail + collisions };
}
