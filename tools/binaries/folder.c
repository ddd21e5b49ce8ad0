#include "binaries/containers.h"
#include "support/map.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct tree {
    struct walk *walk;
    char root[PATH_MAX];
    struct smf_names seen; /* libx.so, libx.so.1 and libx.so.1.0 are one file */
};

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool leads_inside(const struct tree *tree, const char *path) {
    char target[PATH_MAX];
    size_t length = strlen(tree->root);
    return realpath(path, target) && strncmp(target, tree->root, length) == 0 &&
           (target[length] == '/' || !target[length]);
}

static void visit(struct tree *tree, const FTSENT *entry) {
    struct walk *walk = tree->walk;
    struct stat status;
    if (stat(entry->fts_path, &status) != 0 ||
        (entry->fts_info == FTS_SL && leads_inside(tree, entry->fts_path)))
        return;
    const char *path = smf_copy_text(walk->arena, entry->fts_path, strlen(entry->fts_path));
    if (S_ISDIR(status.st_mode))
        walk_passes_over(walk, path, GAP_NOTE,
                         "it links to a folder elsewhere, which is not followed");
    if (!S_ISREG(status.st_mode))
        return;
    uint64_t identity[] = {status.st_dev, status.st_ino};
    void **slot = smf_names_slot(walk->arena, &tree->seen, identity, sizeof identity);
    if (*slot)
        return;
    *slot = tree;
    walk_file(walk, path, false);
}

void walk_folder(struct walk *walk, const char *path) {
    struct tree tree = {.walk = walk};
    FTS *entries = realpath(path, tree.root)
                       ? fts_open((char *[]){(char *)path, NULL},
                                  FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name)
                       : NULL;
    if (!entries) {
        walk_fails(walk, path, "cannot read it: %s", strerror(errno));
        return;
    }
    for (FTSENT *entry = NULL; (entry = fts_read(entries));) {
        unsigned kind = entry->fts_info;
        if (kind == FTS_D && entry->fts_level && strcmp(entry->fts_name, ".git") == 0)
            fts_set(entries, entry, FTS_SKIP);
        else if (kind == FTS_F || kind == FTS_SL)
            visit(&tree, entry);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            walk_passes_over(walk, smf_format(walk->arena, "%s", entry->fts_path),
                             entry->fts_level ? GAP_WARNING : GAP_UNUSABLE, "cannot read it: %s",
                             strerror(entry->fts_errno));
    }
    fts_close(entries);
}
