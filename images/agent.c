/* Runs shell commands for the lab, in its hosts and guests. It asks for no credentials, so it
 * belongs nowhere but in the lab's closed network. ssh would cost seconds a command there.
 *
 * One command a connection:
 *   request  the command's length as eight digits, the command, then its standard input
 *   reply    "STATUS STDOUT_LENGTH STDERR_LENGTH\n", then both outputs
 *
 * Output is gathered in memory files. A daemon that the command leaves behind would hold a pipe
 * open, or die of its closing. */

#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PORT = 7000,
    LENGTH_DIGITS = 8,
    KILLED_BY_SIGNAL = 128,
};

static int must(int result, const char *what)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", what);
    return result;
}

static char *receive_text(int client, size_t length)
{
    char *text = calloc(length + 1, 1);
    if (!text || recv(client, text, length, MSG_WAITALL) != (ssize_t)length)
        errx(EXIT_FAILURE, "incomplete request");
    return text;
}

static int run(const char *command, int input, int output, int errors)
{
    pid_t shell = must(fork(), "fork");
    if (shell == 0) {
        setsid();
        dup2(input, STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(errors, STDERR_FILENO);
        must(execl("/bin/sh", "sh", "-c", command, NULL), "/bin/sh");
    }
    int status;
    must(waitpid(shell, &status, 0), "waitpid");
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status);
}

static off_t size_of(int file)
{
    struct stat facts;
    must(fstat(file, &facts), "fstat");
    return facts.st_size;
}

static void send_file(int client, int file, off_t size)
{
    for (off_t sent = 0; sent < size;) {
        if (sendfile(client, file, &sent, size - sent) <= 0)
            errx(EXIT_FAILURE, "incomplete reply");
    }
}

static void serve(int client)
{
    char *length = receive_text(client, LENGTH_DIGITS);
    char *command = receive_text(client, strtoul(length, NULL, 10));
    int output = must(memfd_create("stdout", MFD_CLOEXEC), "memfd_create");
    int errors = must(memfd_create("stderr", MFD_CLOEXEC), "memfd_create");

    int status = run(command, client, output, errors);

    off_t output_size = size_of(output);
    off_t errors_size = size_of(errors);
    dprintf(client, "%d %ld %ld\n", status, output_size, errors_size);
    send_file(client, output, output_size);
    send_file(client, errors, errors_size);
    free(command);
    free(length);
}

static int open_listener(void)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    const int on = 1;
    int listener = must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
    must(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "SO_REUSEADDR");
    must(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
    must(bind(listener, (const struct sockaddr *)&address, sizeof address), "bind");
    must(listen(listener, SOMAXCONN), "listen");
    return listener;
}

int main(void)
{
    int listener = open_listener();
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        int client = must(accept4(listener, NULL, NULL, SOCK_CLOEXEC), "accept");
        if (fork() == 0) {
            close(listener);
            signal(SIGCHLD, SIG_DFL);
            serve(client);
            return EXIT_SUCCESS;
        }
        close(client);
    }
}
