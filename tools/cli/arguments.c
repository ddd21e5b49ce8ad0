#include "cli/arguments.h"

#include "binaries/walk.h"
#include "formats/launch_file.h"
#include "results/baseline.h"
#include "results/source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct command {
    const char *name;
    unsigned bit;
    cli_command *run;
} commands[] = {
    {"fix", FIX, cli_fix},    {"check", CHECK, cli_check}, {"layout", LAYOUT, cli_layout},
    {"exec", EXEC, cli_exec}, {"run", RUN, cli_run},       {"explain", EXPLAIN, cli_explain},
};

static const struct {
    const char *name;
    unsigned commands;
} formats[] = {
    [FORMAT_TEXT] = {"text", ANY},
    [FORMAT_JSON] = {"json", CHECK | LAYOUT | RUN},
    [FORMAT_SARIF] = {"sarif", CHECK | RUN},
    [FORMAT_HTML] = {"html", CHECK | LAYOUT | RUN},
};

struct argument_reader {
    struct cli *cli;
    const struct command *command;
    SMF_VECTOR(const struct option *) given;
    SMF_VECTOR(const char *) launch_files;
    const char *baseline;
};

/* Each of these returns what is wrong, or NULL. */

static const char *set_llvm(struct argument_reader *reader, const char *value) {
    struct cli *cli = reader->cli;
    for (const unsigned *major = smf_llvm_majors; *major; major++)
        if (strcmp(value, smf_format(cli->arena, "%u", *major)) == 0)
            cli->only_llvm = *major;
    if (!cli->only_llvm || !smf_load_engine(cli->folder, cli->only_llvm))
        return smf_format(cli->arena, "this installation has no LLVM '%s'; see --version", value);
    return NULL;
}

static const char *set_format(struct argument_reader *reader, const char *value) {
    const char *names = "";
    for (size_t i = 0; i < SMF_COUNT(formats); i++) {
        names = smf_format(reader->cli->arena, "%s%s'%s'", names, i ? ", " : "", formats[i].name);
        if (strcmp(value, formats[i].name) == 0) {
            reader->cli->format = (enum format)i;
            return NULL;
        }
    }
    return smf_format(reader->cli->arena, "--format takes one of %s", names);
}

static unsigned long number_of(const char *value) {
    return value[strspn(value, "0123456789")] ? ULONG_MAX : strtoul(value, NULL, 10);
}

static const char *set_jobs(struct argument_reader *reader, const char *value) {
    enum { MOST_JOBS = 1024 };
    unsigned long jobs = number_of(value);
    reader->cli->jobs = (unsigned)jobs;
    return jobs && jobs <= MOST_JOBS ? NULL : "--jobs takes a number from 1 to 1024";
}

static const char *set_error_exit_status(struct argument_reader *reader, const char *value) {
    enum { LARGEST_STATUS = 255 };
    unsigned long status = number_of(value);
    reader->cli->error_exit_status = (int)status;
    return status <= LARGEST_STATUS ? NULL : "--error-exitcode takes a number from 0 to 255";
}

static const char *add_launch_file(struct argument_reader *reader, const char *path) {
    SMF_PUSH(reader->cli->arena, reader->launch_files, path);
    return NULL;
}

/* One of the last three is set. */
struct option {
    const char *name;
    const char *value; /* as the help shows it; NULL for a flag */
    unsigned commands;
    bool *flag;
    const char **text;
    const char *(*set)(struct argument_reader *reader, const char *value);
};

static const char *apply(struct argument_reader *reader, const struct option *option,
                         const char *rest) {
    struct smf_arena *arena = reader->cli->arena;
    if (option->flag && *rest)
        return smf_format(arena, "%s takes no value", option->name);
    if (!option->flag && (!*rest || !rest[1]))
        return smf_format(arena, "%s needs a value, as in %s=%s", option->name, option->name,
                          option->value);
    struct option *kept = SMF_NEW(arena, struct option);
    *kept = *option;
    SMF_PUSH(arena, reader->given, kept);
    if (option->flag)
        *option->flag = true;
    if (option->text)
        *option->text = rest + 1;
    return option->set ? option->set(reader, rest + 1) : NULL;
}

static const char *value_of(const char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static const char *pass_to_library(struct cli *cli, char *word) {
    if (smemfix_options_set(cli->options, word) != SMEMFIX_OK)
        return smemfix_options_error(cli->options);
    if (value_of(word, "--arch="))
        cli->arch = value_of(word, "--arch=");
    if (value_of(word, "--part="))
        cli->is_split_by_user = true;
    if (strcmp(word, "--whole-program") == 0 || strcmp(word, "--relocatable") == 0)
        cli->is_whole_program = word[2] == 'w';
    SMF_PUSH(cli->arena, cli->gate.option_words, word);
    return NULL;
}

static const char *read_option(struct argument_reader *reader, char *word) {
    struct cli *cli = reader->cli;
    const struct option options[] = {
        {"--format", "json", ANY, .set = set_format},
        {"--llvm", "N", ANY, .set = set_llvm},
        {"--jobs", "N", ANY, .set = set_jobs},
        {"--quiet", NULL, ANY, .flag = &cli->style.is_quiet},
        {"--brief", NULL, ANY, .flag = &cli->style.is_brief},
        {"--scan-data", NULL, CHECK | LAYOUT, .flag = &cli->scans_data},
        {"--launches", "FILE", CHECK | LAYOUT | EXEC, .set = add_launch_file},
        {"--baseline", "FILE", CHECK | EXEC | RUN, .text = &reader->baseline},
        {"--write-baseline", "FILE", CHECK | EXEC | RUN, .text = &cli->gate.new_baseline},
        {"--report", "FILE", EXEC | RUN, .text = &cli->report},
        {"--gpu", NULL, RUN, .flag = &cli->uses_gpu},
        {"--write-launches", "FILE", RUN, .text = &cli->new_launches},
        {"--judge", "FOLDER", RUN, .text = &cli->judged},
        {"--for-pytest", NULL, RUN, .flag = &cli->leaves_report},
        {"--error-exitcode", "N", EXEC, .set = set_error_exit_status},
    };
    SMF_PUSH(cli->arena, cli->given_options, word);
    for (size_t i = 0; i < SMF_COUNT(options); i++) {
        const char *rest = value_of(word, options[i].name);
        if (rest && (!*rest || *rest == '='))
            return apply(reader, &options[i], rest);
    }
    return pass_to_library(cli, word);
}

static const char *read_word(struct argument_reader *reader, char *word) {
    if (reader->command) {
        SMF_PUSH(reader->cli->arena, reader->cli->inputs, word);
        return NULL;
    }
    for (size_t i = 0; i < SMF_COUNT(commands); i++)
        if (strcmp(word, commands[i].name) == 0)
            reader->command = &commands[i];
    return reader->command ? NULL : smf_format(reader->cli->arena, "unknown command '%s'", word);
}

static const char *check_taken(struct argument_reader *reader, unsigned takers,
                               const char *option) {
    if (takers & reader->command->bit)
        return NULL;
    const char *names = "";
    for (size_t i = 0; i < SMF_COUNT(commands); i++)
        if (takers & commands[i].bit)
            names = smf_format(reader->cli->arena, "%s%s'%s'", names,
                               !*names                        ? ""
                               : takers < 2 * commands[i].bit ? " and "
                                                              : ", ",
                               commands[i].name);
    return smf_format(reader->cli->arena, "only %s take%s %s", names,
                      takers & (takers - 1) ? "" : "s", option);
}

static const char *check_usage(struct argument_reader *reader) {
    struct cli *cli = reader->cli;
    const struct command *command = reader->command;
    if (command && command->bit == EXPLAIN)
        return cli->inputs.count > 1 || cli->output || reader->given.count ||
                       cli->gate.option_words.count
                   ? "'explain' takes one rule, and no options"
                   : NULL;
    if (!command)
        return "a command is needed: fix, check, layout, exec or run";
    if (!cli->inputs.count && !cli->judged)
        return smf_format(cli->arena, "'%s' needs %s", command->name,
                          command->bit & (EXEC | RUN) ? "a command to run"
                                                      : "an input, or '-' for standard input");
    if (cli->inputs.count > 1 && command->bit == FIX)
        return "'fix' takes one input";
    const char *fault =
        check_taken(reader, formats[cli->format].commands,
                    smf_format(cli->arena, "--format=%s", formats[cli->format].name));
    if (!fault && command->bit == RUN && cli->format != FORMAT_TEXT && !cli->report)
        fault = "with 'run', --format needs --report=FILE, since the output is the command's";
    if (!fault && cli->uses_gpu && cli->arch)
        fault = "--gpu takes the architecture from the GPU, so leave out --arch";
    if (!fault && cli->output)
        fault = check_taken(reader, FIX, "-o");
    if (!fault && smemfix_options_simulates(cli->options))
        fault = check_taken(reader, CHECK | LAYOUT | EXEC, "--simulate or a launch");
    SMF_EACH (option, reader->given)
        fault = fault ? fault : check_taken(reader, (*option)->commands, (*option)->name);
    return fault;
}

static bool is_same_file(const struct stat *file, const char *path) {
    struct stat other;
    return path && stat(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &other) == 0 &&
           other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* It may be inside a folder that is checked, or be what a build compiles. */
static bool holds_code(const char *path) {
    char head[CONTAINER_HEAD];
    char target[PATH_MAX];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(head, 1, sizeof head, file) : 0;
    if (file)
        fclose(file);
    return realpath(path, target) &&
           (is_source_name(target) || is_worth_walking(target, (struct span){head, size}));
}

/* `other` is a further file that the command reads, or NULL. */
static bool spares_inputs(struct argument_reader *reader, const char *output, const char *other) {
    struct stat file;
    if (!output || stat(output, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    bool is_input = is_same_file(&file, other) || holds_code(output);
    SMF_EACH (path, reader->cli->inputs)
        is_input |= is_same_file(&file, *path);
    SMF_EACH (path, reader->launch_files)
        is_input |= is_same_file(&file, *path);
    if (is_input)
        say(reader->cli->arena, output, "error",
            "this is an input or holds code, so it is not overwritten; name another file");
    return !is_input;
}

static bool read_files(struct argument_reader *reader) {
    struct cli *cli = reader->cli;
    if (!spares_inputs(reader, cli->gate.new_baseline, NULL) ||
        !spares_inputs(reader, cli->new_launches, reader->baseline) ||
        !spares_inputs(reader, cli->report, reader->baseline))
        return false;
    SMF_EACH (path, reader->launch_files)
        if (!launch_file_read(cli->arena, *path, cli->options, &cli->gate.launches))
            return false;
    cli->gate.baseline = reader->baseline ? baseline_read(cli->arena, reader->baseline) : NULL;
    return cli->gate.baseline || !reader->baseline;
}

cli_command *arguments_read(struct cli *cli, char **words) {
    struct argument_reader reader = {.cli = cli};
    const char *fault = NULL;
    bool options_ended = false;
    for (; *words && !fault; words++) {
        char *word = *words;
        if (options_ended || word[0] != '-' || !word[1]) {
            options_ended |= reader.command && reader.command->bit & (EXEC | RUN);
            fault = read_word(&reader, word);
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            cli->command = reader.command ? reader.command->bit : 0;
            return cli_help;
        } else if (strcmp(word, "--version") == 0) {
            return cli_version;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "-o") != 0) {
            fault = read_option(&reader, word);
        } else if (words[1] && *words[1]) {
            cli->output = *++words;
        } else {
            fault = "-o needs a file name";
        }
    }
    cli->gate.is_quiet = cli->style.is_quiet || cli->format != FORMAT_TEXT;
    fault = fault ? fault : check_usage(&reader);
    if (fault)
        say(cli->arena, "smemfix", "error", "%s (see 'smemfix --help')", fault);
    return !fault && reader.command && read_files(&reader) ? reader.command->run : NULL;
}
