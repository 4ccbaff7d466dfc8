#include "platform/linux/cgroups.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    bool is_version_2;
} control_group;

/* Returns the quota that one line of a file leads to, and may change the line. */
typedef size_t line_reader(char *line, const void *context);

static size_t tighter(size_t a, size_t b) { return a < b ? a : b; }

static size_t tightest_of_lines(const char *path, line_reader *reader, const void *context) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return SIZE_MAX;
    }
    size_t quota = SIZE_MAX;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        quota = tighter(quota, reader(line, context));
    }
    free(line);
    (void)fclose(file);
    return quota;
}

/* The file's first two numbers; 0 for one that is missing or is "max". */
static void read_numbers(const char *folder, const char *name, long numbers[2]) {
    char path[PATH_MAX + 32];
    char text[64] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        (void)fclose(file);
    }
    char *rest = NULL;
    numbers[0] = strtol(text, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
}

static size_t quota_of_folder(const char *folder, bool is_version_2) {
    long quota[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!is_version_2) {
        long period[2];
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    if (quota[0] <= 0 || quota[1] <= 0) {
        return SIZE_MAX;
    }
    return quota[0] > quota[1] ? (size_t)(quota[0] / quota[1]) : 1;
}

static size_t quota_of_ancestry(const char *mount_point, const char *below, bool is_version_2) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%s", mount_point, below);
    size_t quota = SIZE_MAX;
    for (;;) {
        quota = tighter(quota, quota_of_folder(folder, is_version_2));
        char *slash = strrchr(folder, '/');
        if (slash == NULL || (size_t)(slash - folder) < strlen(mount_point)) {
            return quota;
        }
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    while (controllers != NULL) {
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

/* mountinfo writes a space or a backslash as a backslash and three octal digits. */
static const char *unescaped(char *path) {
    char *out = path;
    for (const char *in = path; *in != '\0'; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

/* The line is "id parent device root mount-point ... - type source options". `root` is the group
 * at the top of the mount, which in a container is often the container's own. */
static size_t quota_through_mount(char *line, const void *context) {
    enum { ROOT = 3, MOUNT_POINT, FIELDS };
    const control_group *group = context;
    const char *type = group->is_version_2 ? " - cgroup2 " : " - cgroup ";
    if (strstr(line, type) == NULL || !(group->is_version_2 || lists_cpu(strrchr(line, ' ') + 1))) {
        return SIZE_MAX;
    }
    char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        fields[i] = strsep(&line, " ");
        if (line == NULL) {
            return SIZE_MAX;
        }
    }
    const char *root = unescaped(fields[ROOT]);
    const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    const bool shows_group = strncmp(group->path, root, length) == 0 &&
                             (group->path[length] == '/' || group->path[length] == '\0');
    return shows_group ? quota_of_ancestry(unescaped(fields[MOUNT_POINT]), group->path + length,
                                           group->is_version_2)
                       : SIZE_MAX;
}

/* The line is "id:controllers:path". Version 2 has one line, with no controllers. */
static size_t quota_of_group(char *line, const void *mounts) {
    (void)strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (line == NULL) {
        return SIZE_MAX;
    }
    const control_group group = {line, controllers[0] == '\0'};
    return group.is_version_2 || lists_cpu(controllers)
               ? tightest_of_lines(mounts, quota_through_mount, &group)
               : SIZE_MAX;
}

size_t fpi_cgroup_cpu_quota(const char *groups, const char *mounts) {
    return tightest_of_lines(groups, quota_of_group, mounts);
}
