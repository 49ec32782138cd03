/* Prints how many pages of this guest's memory hold only zeros, as /proc/kcore shows them. */

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    CHUNK = 64 * PAGE,
};

/* The kernel's own image lies here, as a second view of memory that is listed anyway. */
static const Elf64_Addr KERNEL_IMAGE = 0xffffffff80000000;

static void read_at(int core, void *buffer, size_t size, off_t offset)
{
    if (pread(core, buffer, size, offset) != (ssize_t)size)
        err(EXIT_FAILURE, "/proc/kcore");
}

static size_t count_zero_pages(int core, const Elf64_Phdr *segment)
{
    static char chunk[CHUNK], zeros[PAGE];
    size_t count = 0;
    for (size_t done = 0; done < segment->p_filesz; done += CHUNK) {
        size_t size = segment->p_filesz - done < CHUNK ? segment->p_filesz - done : CHUNK;
        read_at(core, chunk, size, segment->p_offset + done);
        for (size_t page = 0; page + PAGE <= size; page += PAGE)
            count += memcmp(chunk + page, zeros, PAGE) == 0;
    }
    return count;
}

int main(void)
{
    int core = open("/proc/kcore", O_RDONLY);
    if (core < 0)
        err(EXIT_FAILURE, "/proc/kcore");
    Elf64_Ehdr header;
    read_at(core, &header, sizeof header, 0);

    size_t count = 0;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        read_at(core, &segment, sizeof segment, header.e_phoff + i * sizeof segment);
        if (segment.p_type == PT_LOAD && segment.p_paddr != (Elf64_Addr)-1 &&
            segment.p_vaddr < KERNEL_IMAGE)
            count += count_zero_pages(core, &segment);
    }
    printf("%zu\n", count);
    return EXIT_SUCCESS;
}
