/* An MPI job that notices a lost byte or a lost message.
 *
 * usage: mpi-job STEPS STOP_FILE [PORT]
 *
 * Each step sums one word of every rank's memory and stirs the sum back into it. The job ends
 * after STEPS steps (0: no limit) or once STOP_FILE exists, with a checksum of all that memory.
 * scripts/lab/job.py works out the same checksum without MPI. With PORT, each rank takes the
 * requests of control.h there. */

#include "control.h"
#include "load.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WORDS = 1 << 17,
    STRIDE = 521, /* odd and over a page, so that each step dirties another page */
    STEP_PAUSE_US = 100000,
    POLL_PAUSE_US = 10000,
};

/* Unlike the monotonic clock, this one counts the time that a guest spends suspended. */
static double seconds_since_boot(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A blocking collective spins, which would starve the emulated hosts. */
static void sum_over_ranks(uint64_t *values, int count)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (!done)
            usleep(POLL_PAUSE_US);
    }
} /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test completes it */

/* Returns whether any rank wants to stop. */
static bool take_step(uint64_t *memory, uint64_t step, bool want_to_stop)
{
    uint64_t *word = &memory[step * STRIDE % WORDS];
    uint64_t sums[] = {*word, want_to_stop};
    sum_over_ranks(sums, 2);
    *word = stir(*word + sums[0]);
    return sums[1] > 0;
}

static uint64_t checksum(const uint64_t *memory)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < WORDS; i++)
        sum = stir(sum + memory[i]);
    sum_over_ranks(&sum, 1);
    return sum;
}

/* With MPICH over UCX's TCP, MPI_Finalize hangs if one rank gets through it while another still
 * polls a collective. So the ranks first meet at the name service, which does not involve UCX. */
static void finalize_together(int own_rank)
{
    char name[32];
    snprintf(name, sizeof name, "rank-%d", own_rank);
    MPI_Publish_name(name, MPI_INFO_NULL, "finished");

    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int rank = 0; rank < ranks; rank++) {
        char value[MPI_MAX_PORT_NAME];
        snprintf(name, sizeof name, "rank-%d", rank);
        while (MPI_Lookup_name(name, MPI_INFO_NULL, value) != MPI_SUCCESS)
            usleep(POLL_PAUSE_US);
    }
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fprintf(stderr, "usage: mpi-job STEPS STOP_FILE [PORT]\n");
        return EXIT_FAILURE;
    }
    uint64_t last_step = strtoull(argv[1], NULL, 10);
    const char *stop_file = argv[2];
    if (argc == 4)
        control_listen((int)strtol(argv[3], NULL, 10));

    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    setlinebuf(stdout);

    static uint64_t memory[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        memory[i] = stir((uint64_t)rank * WORDS + i);

    /* Connections are made on first use, which should not count as a stall. */
    MPI_Barrier(MPI_COMM_WORLD);
    double longest_stall = 0;
    double start = seconds_since_boot();
    bool stop = false;
    for (uint64_t step = 1; !stop; step++) {
        if (!load_step())
            usleep(STEP_PAUSE_US);
        stop = take_step(memory, step, step == last_step || access(stop_file, F_OK) == 0);
        double now = seconds_since_boot();
        double stall = now - start - STEP_PAUSE_US / 1e6;
        start = now;
        if (stall > longest_stall)
            longest_stall = stall;
        if (rank == 0)
            printf("step %" PRIu64 " longest stall %.2f s\n", step, longest_stall);
        control_after_step(now, stall);
    }

    uint64_t sum = checksum(memory);
    if (rank == 0)
        printf("checksum %016" PRIx64 "\n", sum);
    finalize_together(rank);
    return EXIT_SUCCESS;
}
