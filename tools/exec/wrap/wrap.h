/* The program that the hook puts in a compiler's place: wrap ROLE PROGRAM WORD0 WORD1... */
#ifndef SMF_WRAP_H
#define SMF_WRAP_H

#include "exec/examine.h"
#include "exec/process.h"

struct wrap {
    struct smf_arena *arena;
    const char *folder; /* of the installation's private files */
    const char *program;
    char **words;
    bool has_run; /* the real program has, and `status` is its wait status */
    int status;
};

/* The roles. One that returns without having run the real program leaves that to its caller. */
void wrap_cicc(struct wrap *wrap);
void wrap_clang(struct wrap *wrap);
void wrap_clang_driver(struct wrap *wrap);
void wrap_ptxas(struct wrap *wrap);
void wrap_fatbinary(struct wrap *wrap);
void wrap_cache(struct wrap *wrap);

/* These stand in for no program, and return an exit status. */
int run_worker(struct wrap *wrap);
int run_for_triton(struct wrap *wrap);

/* Runs the real program with the wrapper's words. Returns whether it succeeded. */
bool run_real(struct wrap *wrap, struct process streams);

/* Runs the real program once more, silently and for our own purposes. */
bool run_aside(struct wrap *wrap, word_list *command, const char *output);

void add_word(struct wrap *wrap, word_list *command, const char *word);
bool has_word(char **words, const char *word);

/* The place of the word that follows the last `option`, or NULL. */
char **value_after(char **words, const char *option);

/* Two commands that do a compiler's work between them, with its bitcode in the middle. Each lacks
 * its output, and the second its input too. */
struct halves {
    word_list front, back;
};

/* A compiler that writes PTX. */
struct producer {
    const char *compiler;
    struct subject subject;
    const char *why_unrepaired; /* if its PTX is not what gets linked */
    void (*split)(struct wrap *wrap, struct halves *halves);
};

/* Runs it, and repairs the file after its -o. */
void produce_ptx(struct wrap *wrap, const struct producer *producer);

/* What the session has seen, by content, so that the later steps of a compilation do not examine it
 * again. An entry of MADE is a compiler's final PTX, and holds what that was before its repair. One
 * of ASSEMBLED is PTX that ptxas was given, and holds what it assembled instead. Both may be empty.
 */
enum ledger { MADE, ASSEMBLED };
void ledger_note(struct wrap *wrap, enum ledger ledger, struct text ptx, struct text entry);
struct text ledger_find(struct wrap *wrap, enum ledger ledger, struct text ptx);

#endif
