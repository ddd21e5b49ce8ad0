/* Objects, shared libraries, executables, and archives of objects. */
#include "binaries/holder.h"

#if SMF_HAS_UNPACKERS

#include <gelf.h>
#include <string.h>

static Elf *open_elf(struct span bytes) {
    elf_version(EV_CURRENT);
    return elf_memory((char *)bytes.start, bytes.size);
}

bool cubin_has_code(struct span bytes) {
    Elf *elf = open_elf(bytes);
    bool has_code = !elf_nextscn(elf, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        has_code |= !gelf_getshdr(section, &header) || header.sh_flags & SHF_EXECINSTR;
    elf_end(elf);
    return has_code;
}

static void read_section(struct holder *holder, const char *name, const GElf_Shdr *header,
                         struct span bytes) {
    bool is_relocatable = strcmp(name, "__nv_relfatbin") == 0;
    holder->is_device_linked |= is_relocatable;
    if (is_relocatable || strcmp(name, ".nv_fatbin") == 0)
        holder_read(holder, bytes, is_relocatable);
    else if (strcmp(name, ".llvm.offloading") == 0)
        walk_passes_over(holder->walk, holder->name, GAP_WARNING,
                         "it has device code in LLVM's offloading format; check its IR or PTX");
    else if (header->sh_flags & SHF_ALLOC && !(header->sh_flags & SHF_EXECINSTR))
        holder_search(holder, bytes, holder->walk->walker->scans_data);
}

/* What `nvcc -dlink` writes. A linked library has the name too, but may have lost its sources. */
static bool shows_device_link(Elf *elf, const GElf_Shdr *section, struct span bytes) {
    static const char name[] = "__cudaRegisterLinkedBinary_";
    GElf_Ehdr header;
    return section->sh_type == SHT_STRTAB && gelf_getehdr(elf, &header) &&
           header.e_type == ET_REL && memmem(bytes.start, bytes.size, name, sizeof name - 1);
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_sections(struct holder *holder, Elf *elf, struct span file) {
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return elf_errmsg(-1);
    if (!elf_nextscn(elf, NULL))
        return "it has no section headers, so it may be cut short";
    /* Sections that overlap would have the same bytes searched again and again. */
    size_t unread = file.size;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            return elf_errmsg(-1);
        if (header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        if (header.sh_size > unread || header.sh_offset > file.size - header.sh_size)
            return "its sections do not fit in it";
        unread -= header.sh_size;
        struct span bytes = {file.start + header.sh_offset, header.sh_size};
        holder->is_device_linked |= shows_device_link(elf, &header, bytes);
        read_section(holder, name, &header, bytes);
    }
    return NULL;
}

/* libelf takes a member that is cut short for the archive's end. */
static const char *read_members(struct walk *walk, const char *name, Elf *archive,
                                struct span file) {
    size_t end = sizeof "!<arch>";
    Elf *member = NULL;
    for (Elf_Cmd next = ELF_C_READ_MMAP;
         !walk->is_stopped && (member = elf_begin(-1, next, archive));
         next = elf_next(member), elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        struct span bytes = {0};
        bytes.start = elf_rawfile(member, &bytes.size);
        if (!header || !bytes.start)
            continue;
        end = (size_t)(bytes.start - file.start) + bytes.size;
        enum container container = container_of(bytes);
        if (container == CONTAINER_ELF || container == CONTAINER_CUBIN ||
            container == CONTAINER_FATBIN)
            walk_content(walk, smf_format(walk->arena, "%s(%s)", name, header->ar_name), bytes);
    }
    return walk->is_stopped || end + 1 >= file.size ? NULL : "it is cut short";
}

void walk_elf_or_archive(struct walk *walk, const char *name, struct span bytes) {
    struct holder holder = {.walk = walk, .name = name};
    Elf *elf = open_elf(bytes);
    const char *fault = "its header is not valid";
    if (elf_kind(elf) == ELF_K_ELF)
        fault = read_sections(&holder, elf, bytes);
    else if (elf_kind(elf) == ELF_K_AR)
        fault = read_members(walk, name, elf, bytes);
    elf_end(elf);
    holder_finish(&holder);
    if (fault)
        walk_fails(walk, name, "this %s is damaged: %s",
                   container_of(bytes) == CONTAINER_ARCHIVE ? "archive" : "ELF file", fault);
}

#else

bool cubin_has_code(struct span bytes) {
    (void)bytes;
    return true;
}

void walk_elf_or_archive(struct walk *walk, const char *name, struct span bytes) {
    (void)bytes;
    walk_fails(walk, name,
               "this smemfix was built without libelf, zstd and LZ4, which objects and libraries "
               "need; 'cuobjdump -ptx FILE | smemfix check -' reads the PTX in it");
}

#endif
