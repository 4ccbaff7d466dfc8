#include "commands/commands.h"
#include "platform/program.h"
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static bool execute(arguments *parsed) {
    if (parsed->chosen == COMMAND_HELP) {
        arguments_print_help();
        return true;
    }
    if (parsed->chosen == COMMAND_VERSION) {
        printf("fwdprop %s\n", fp_version());
        return true;
    }
    fp_network *net = NULL;
    TRY(report_status(fp_network_load(parsed->model_path, parsed->options, &net)));
    request_set_network(&parsed->request, net);
    const bool ok = parsed->chosen == COMMAND_RUN       ? command_run(net, parsed)
                    : parsed->chosen == COMMAND_TRACE   ? command_trace(net, parsed)
                    : parsed->chosen == COMMAND_COMPARE ? command_compare(net, parsed)
                                                        : command_info(net);
    fp_network_free(net);
    return ok;
}

static bool flush_standard_output(void) {
    return (fflush(stdout) == 0 && !ferror(stdout)) || FAIL("standard output: %s", strerror(errno));
}

int main(int count, char **words) {
    fpi_program_start();
    arguments parsed;
    const bool understood = arguments_parse(&parsed, count, words);
    const bool ok = understood && execute(&parsed) && flush_standard_output();
    arguments_free(&parsed);
    if (!ok) {
        (void)fputs("fwdprop: ", stderr);
        print_visibly(stderr, report_message());
        (void)fputs(understood ? "\n" : "\nTry 'fwdprop --help'.\n", stderr);
    }
    return ok ? EXIT_SUCCESS : understood ? EXIT_FAILURE : EXIT_USAGE;
}
