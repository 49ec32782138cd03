#include "load.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SLAB_CELLS = (1 << 20) / sizeof(double),
    SLABS_A_STEP = 4,
    PAGE_WORDS = 4096 / sizeof(uint64_t),
    BLINKING_PAGES = 256,
    BLINKS_A_STEP = 8,
};

typedef union {
    double value;
    uint64_t bits;
} Cell;

/* One MiB, and its checksum. */
typedef struct {
    Cell cells[SLAB_CELLS];
    uint64_t checksum;
} Slab;

static struct {
    LoadKind kind;
    Slab *slabs;
    size_t count, next;
} load;

/* Pages that are filled and zeroed in turn. A move that sent one full must also send it empty. */
static struct {
    _Alignas(4096) uint64_t pages[BLINKING_PAGES][PAGE_WORDS];
    uint64_t fillings[BLINKING_PAGES];
    uint64_t blinks;
} blinking;

static uint64_t faults;

static uint64_t add_to_checksum(uint64_t checksum, Cell cell)
{
    return checksum * 0x9e3779b97f4a7c15 + cell.bits;
}

static void fill(Slab *slab, LoadKind kind)
{
    static uint64_t draws;
    const uint64_t one_half = 0x3fe0000000000000, mantissa = (1ULL << 52) - 1;
    uint64_t checksum = 0;
    for (size_t i = 0; i < SLAB_CELLS; i++) {
        uint64_t bits = stir(++draws);
        slab->cells[i].bits = kind == LOAD_RANDOM ? bits : one_half | (bits & mantissa);
        checksum = add_to_checksum(checksum, slab->cells[i]);
    }
    slab->checksum = checksum;
}

/* Diffusion with logistic growth, which is chaotic: the values never settle or repeat. The old
 * values are checked on the way, or the new checksum would cover up damage to them. */
static void sweep(Slab *slab)
{
    uint64_t before = 0, after = 0;
    double left = slab->cells[SLAB_CELLS - 1].value;
    for (size_t i = 0; i < SLAB_CELLS; i++) {
        Cell old = slab->cells[i];
        double right = slab->cells[(i + 1) % SLAB_CELLS].value;
        double mixed = 0.9 * old.value + 0.05 * (left + right);
        slab->cells[i].value = 3.99 * mixed * (1 - mixed);
        left = old.value;
        before = add_to_checksum(before, old);
        after = add_to_checksum(after, slab->cells[i]);
    }
    faults += before != slab->checksum;
    slab->checksum = after;
}

static void check_blinking_pages(void)
{
    for (size_t page = 0; page < BLINKING_PAGES; page++) {
        uint64_t difference = 0;
        for (size_t i = 0; i < PAGE_WORDS; i++)
            difference |= blinking.pages[page][i] ^ blinking.fillings[page];
        faults += difference != 0;
    }
}

/* Neighbours are out of phase, so that at any time some pages have just turned zero. */
static void blink(void)
{
    uint64_t number = ++blinking.blinks;
    size_t page = number % BLINKING_PAGES;
    uint64_t filling = (number / BLINKING_PAGES + page) % 2 ? stir(number) : 0;
    for (size_t i = 0; i < PAGE_WORDS; i++)
        blinking.pages[page][i] = filling;
    blinking.fillings[page] = filling;
}

static void unload(void)
{
    if (load.count == 0)
        return;
    explicit_bzero(load.slabs, load.count * sizeof(Slab));
    munmap(load.slabs, load.count * sizeof(Slab));
    load.count = load.next = 0;
}

bool load_switch(LoadKind kind, size_t mib)
{
    unload();
    if (mib == 0)
        return true;
    load.slabs =
        mmap(NULL, mib * sizeof(Slab), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (load.slabs == MAP_FAILED)
        return false;
    load.kind = kind;
    load.count = mib;
    for (size_t i = 0; i < load.count; i++)
        fill(&load.slabs[i], kind);
    return true;
}

bool load_step(void)
{
    if (load.count == 0)
        return false;
    check_blinking_pages();
    for (int i = 0; i < BLINKS_A_STEP; i++)
        blink();
    if (load.kind != LOAD_BUSY)
        return false;
    for (int i = 0; i < SLABS_A_STEP; i++)
        sweep(&load.slabs[load.next++ % load.count]);
    return true;
}

uint64_t load_verify(void)
{
    check_blinking_pages();
    for (const Slab *slab = load.slabs; slab < load.slabs + load.count; slab++) {
        uint64_t checksum = 0;
        for (size_t i = 0; i < SLAB_CELLS; i++)
            checksum = add_to_checksum(checksum, slab->cells[i]);
        faults += checksum != slab->checksum;
    }
    return faults;
}
