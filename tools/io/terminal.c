#include "io/terminal.h"

#include "support/printable.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool terminal_is_capable(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

struct palette terminal_palette(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    if (!terminal_is_capable(stream) || (no_colour && *no_colour))
        return (struct palette){"", "", "", "", "", "", ""};
    return (struct palette){"\033[0m",    "\033[1m",  "\033[2m", "\033[1;31m",
                            "\033[1;35m", "\033[32m", "\033[36m"};
}

size_t terminal_width(FILE *stream) {
    enum { USUAL_WIDTH = 100 };
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

const char *terminal_text(struct smf_arena *arena, const char *text) {
    size_t size = smf_printable(text, NULL, 0) + 1;
    char *printable = smf_alloc(arena, size, 1);
    smf_printable(text, printable, size);
    return printable;
}

void say(struct smf_arena *arena, const char *subject, const char *severity, const char *format,
         ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = smf_vformat(arena, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s: %s\n", terminal_text(arena, subject), severity,
            terminal_text(arena, message));
}

const char *counted(struct smf_arena *arena, size_t count, const char *noun) {
    return smf_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
