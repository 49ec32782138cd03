/*
 * A test host's job, a parameter sweep, and the five faults that can befall it.
 *
 *     workload MASTER_ADDRESS SCRATCH_FILE SEED
 *
 * SIGRTMIN + n starts faults[n], and SIGUSR1 ends the three that a healthy host also shows in short
 * bursts. Memory and disk are bounded here; the caller must cap the CPU.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    ECHO_PORT = 7,
    DISCARD_PORT = 9,
    MESSAGE_BYTES = 8 << 10,
    WORKING_SET_BYTES = 4 << 20,
    LEAK_BYTES_A_SECOND = 100 << 10,
    MOST_LEAKED_BYTES = 48 << 20,
    BLOCK_BYTES = 4 << 10,
    FILE_BLOCKS = 1024,
};

/* Tasks come at a pace that keeps a host with 1% of a core half busy. */
static const double SECONDS_A_CPU_SECOND = 200;

typedef struct {
    struct in_addr master;
    const char *scratch_file;
    unsigned short seed[3];
    pthread_mutex_t tasks;
    pthread_mutex_t results;
    atomic_bool misbehaving;
} Job;

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void *allocate(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

static int connect_to_master(const Job *job, int port)
{
    struct sockaddr_in address = {AF_INET, htons(port), .sin_addr = job->master};
    int link = socket(AF_INET, SOCK_DGRAM, 0);
    if (link < 0 || connect(link, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "connect");
    return link;
}

static void compute(volatile unsigned char *data, double cpu_seconds)
{
    double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + cpu_seconds;
    for (unsigned state = 1; read_clock(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (int i = 0; i < 20000; i++) {
            state = state * 1664525 + 1013904223;
            data[state % WORKING_SET_BYTES]++;
        }
    }
}

static void *sweep(void *argument)
{
    Job *job = argument;
    unsigned char *data = allocate(WORKING_SET_BYTES);
    int master = connect_to_master(job, ECHO_PORT);
    for (;;) {
        double cpu_seconds = 0.002 + 0.006 * erand48(job->seed);
        double next_task = read_clock(CLOCK_MONOTONIC) + SECONDS_A_CPU_SECOND * cpu_seconds;
        recv(master, data, MESSAGE_BYTES, MSG_DONTWAIT);
        compute(data, cpu_seconds);

        pthread_mutex_lock(&job->tasks);
        pthread_mutex_lock(&job->results);
        send(master, data, MESSAGE_BYTES, 0);
        pthread_mutex_unlock(&job->results);
        pthread_mutex_unlock(&job->tasks);

        double leisure = next_task - read_clock(CLOCK_MONOTONIC);
        if (leisure > 0)
            usleep(1e6 * leisure);
    }
    return NULL;
}

static void *leak(__attribute__((unused)) void *argument)
{
    for (int leaked = 0; leaked < MOST_LEAKED_BYTES; leaked += LEAK_BYTES_A_SECOND) {
        allocate(LEAK_BYTES_A_SECOND);
        usleep(1000000);
    }
    return NULL;
}

static void *spin(void *argument)
{
    const Job *job = argument;
    while (job->misbehaving)
        continue;
    return NULL;
}

static void *thrash_disk(void *argument)
{
    static const char block[BLOCK_BYTES];
    const Job *job = argument;
    int file = open(job->scratch_file, O_WRONLY | O_CREAT | O_DSYNC, 0600);
    for (off_t i = 0; job->misbehaving; i++) {
        if (pwrite(file, block, sizeof block, i % FILE_BLOCKS * BLOCK_BYTES) < 0)
            err(1, "%s", job->scratch_file);
    }
    close(file);
    return NULL;
}

static void *flood(void *argument)
{
    static const char message[MESSAGE_BYTES];
    const Job *job = argument;
    int link = connect_to_master(job, DISCARD_PORT);
    while (job->misbehaving)
        send(link, message, sizeof message, 0);
    close(link);
    return NULL;
}

/* Takes the sweep's two locks in the other order. */
static void *deadlock(void *argument)
{
    Job *job = argument;
    pthread_mutex_lock(&job->results);
    for (;;) {
        usleep(1000000);
        pthread_mutex_lock(&job->tasks);
        pthread_mutex_unlock(&job->tasks);
    }
    return NULL;
}

/* In the order of Fault in plan.py. */
static const struct {
    void *(*run)(void *);
    int threads;
} faults[] = {{leak, 1}, {spin, 3}, {thrash_disk, 2}, {flood, 1}, {deadlock, 1}};

static void start(void *(*run)(void *), int threads, Job *job)
{
    for (int i = 0; i < threads; i++) {
        pthread_t thread;
        if ((errno = pthread_create(&thread, NULL, run, job)))
            err(1, "pthread_create");
        pthread_detach(thread);
    }
}

int main(int argc, char **argv)
{
    Job job = {.tasks = PTHREAD_MUTEX_INITIALIZER, .results = PTHREAD_MUTEX_INITIALIZER};
    if (argc != 4 || !inet_aton(argv[1], &job.master))
        errx(2, "usage: workload MASTER_ADDRESS SCRATCH_FILE SEED");
    job.scratch_file = argv[2];
    job.seed[2] = strtoul(argv[3], NULL, 10);

    sigset_t orders;
    sigemptyset(&orders);
    sigaddset(&orders, SIGUSR1);
    for (size_t n = 0; n < sizeof faults / sizeof *faults; n++)
        sigaddset(&orders, SIGRTMIN + n);
    pthread_sigmask(SIG_BLOCK, &orders, NULL);

    start(sweep, 1, &job);
    for (int order; sigwait(&orders, &order) == 0;) {
        job.misbehaving = order != SIGUSR1;
        if (job.misbehaving)
            start(faults[order - SIGRTMIN].run, faults[order - SIGRTMIN].threads, &job);
    }
    return 1;
}
