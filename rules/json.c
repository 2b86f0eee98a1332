/* Estimates the memory that parsing JSON would take. */
#include "rules/json.h"

enum {
    OBJECT_COST = 256,
    ARRAY_COST = 128,
    KEY_COST = 96,
    VALUE_COST = 96,
};

MbJsonWeight mb_json_weigh(const char *json, size_t size)
{
    MbJsonWeight weight = { 0 };
    long depth = 0;
    for (size_t i = 0; i < size; i++) {
        switch (json[i]) {
        case '"':
            for (i++; i < size && json[i] != '"'; i++)
                i += json[i] == '\\';
            break;
        case '{':
        case '[':
            weight.cost += json[i] == '{' ? OBJECT_COST : ARRAY_COST;
            if (++depth > weight.depth)
                weight.depth = depth;
            break;
        case '}':
        case ']':
            depth--;
            break;
        case ':':
            weight.cost += KEY_COST;
            break;
        case ',':
            weight.cost += VALUE_COST;
            break;
        default:
            break;
        }
    }
    return weight;
}
