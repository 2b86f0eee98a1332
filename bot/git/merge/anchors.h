/* Tells whether a merge of text can depend on the diff algorithm. git's is histogram, which libgit2 lacks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* An anchor is a line that occurs once in each of the three versions. Returns whether the anchors keep their order,
 * and @merged is what results from taking each stretch between them from the one side that changed it. With
 * @is_union both sides may change a stretch, if no line repeats in it. */
bool mb_anchors_confirm(GBytes *base, GBytes *target, GBytes *source, GBytes *merged, bool is_union);
