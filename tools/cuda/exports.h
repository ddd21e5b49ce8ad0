/* Every function that a stand-in exports, in the file that exports.cmake writes. */
#ifndef SMF_CUDA_EXPORTS_H
#define SMF_CUDA_EXPORTS_H

/* The last has no name. */
extern const struct export {
    const char *name;
    int (*function)(void);
}
exports[];

#endif
