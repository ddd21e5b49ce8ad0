#include "cuda/checker/python_place.h"

typedef void locator(const char *text, struct python_place *place);

static locator *_Atomic locate;

void smemfix_set_locator(locator *function) {
    locate = function;
}

struct python_place python_place_of(const char *text) {
    struct python_place place = {0};
    locator *function = locate;
    if (function)
        function(text, &place);
    return place;
}
