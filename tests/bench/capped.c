/* Runs a program under caps on its memory and processor time, and writes down what it used of both:
 * `capped MEGABYTES SECONDS REPORT PROGRAM ARGUMENT...`. A script cannot do that itself: its own size would count. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_RUN = 126,
    KILLED = 128,       /* plus the signal, as in a shell */
    CHILDREN_USER = 14, /* fields of /proc/PID/stat, counted from the name */
    CHILDREN_SYSTEM = 15,
};

static int cap(int resource, rlim_t limit)
{
    return setrlimit(resource, &(struct rlimit){ limit, limit });
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The processor time of the programs that @process ran, once it has ended and before it is reaped. */
static double seconds_of_children(pid_t process)
{
    siginfo_t end;
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", (int)process);
    g_autofree char *stat = NULL;
    if (waitid(P_PID, (id_t)process, &end, WEXITED | WNOWAIT) != 0 || !g_file_get_contents(path, &stat, NULL, NULL))
        return 0;
    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')'), " ", -1);
    double ticks = g_ascii_strtod(fields[CHILDREN_USER], NULL) + g_ascii_strtod(fields[CHILDREN_SYSTEM], NULL);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

int main(int argc, char **argv)
{
    pid_t child = argc > 4 ? fork() : -1;
    if (child == 0) {
        if (cap(RLIMIT_AS, strtoul(argv[1], NULL, 10) << 20) == 0 && cap(RLIMIT_CPU, strtoul(argv[2], NULL, 10)) == 0 &&
            cap(RLIMIT_CORE, 0) == 0)
            execv(argv[4], argv + 4);
        _exit(CANNOT_RUN);
    }
    double of_children = child > 0 ? seconds_of_children(child) : 0;
    int status = 0;
    struct rusage usage;
    FILE *report = child > 0 && wait4(child, &status, 0, &usage) == child ? fopen(argv[3], "w") : NULL;
    if (!report)
        return CANNOT_RUN;
    fprintf(report, "%f %f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), of_children, usage.ru_maxrss);
    fclose(report);
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
}
