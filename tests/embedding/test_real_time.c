/* A fused call with a workspace makes no allocation, lock or system call, not even the first. */
#include "embedding/hooks.h"
#include "support/networks.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLEAN = 0, NO_FILTER = 1, FAILED = 2, ALLOCATED_OR_LOCKED = 3, ROWS = 700 };

/* From here on, any system call but exiting kills this process. */
static bool forbid_system_calls(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){COUNT_OF(rules), rules}) == 0;
}

static int run_confined(const fp_network *net, fp_workspace *workspace, const float *x, float *y) {
    if (!forbid_system_calls()) {
        return NO_FILTER;
    }
    const size_t before = hooks.allocations + hooks.locks;
    const size_t batches[] = {1, 4, 33, ROWS};
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        const ptrdiff_t rows = (ptrdiff_t)batches[i];
        if (fp_forward_with_workspace(net, workspace, x, batches[i], y) != FWDPROP_OK ||
            fp_forward_strided(net, workspace, x, 1, rows, batches[i], y, 1, rows) != FWDPROP_OK) {
            return FAILED;
        }
    }
    return hooks.allocations + hooks.locks == before ? CLEAN : ALLOCATED_OR_LOCKED;
}

/* The wait status of a child that makes the calls. */
static int verdict_on(const backend *on, const size_t widths[3]) {
    random_source random = {1};
    fp_builder *builder = random_chain(&random, widths, 3, "gelu");
    ASSERT_OK(fp_builder_add_layer_norm(builder, widths[2], NULL, NULL, 1e-5F));
    ASSERT_OK(fp_builder_add_activation(builder, "softmax"));
    fp_network *net = build_on(builder, on);
    fp_workspace *workspace = NULL;
    ASSERT_OK(fp_workspace_create(net, &workspace));
    float *x = random_floats(&random, ROWS * widths[0], 1);
    float *y = filled_floats(ROWS * widths[2], 0);

    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        syscall(SYS_exit_group, run_confined(net, workspace, x, y));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    free(x);
    free(y);
    fp_workspace_free(workspace);
    fp_network_free(net);
    fp_builder_free(builder);
    return status;
}

TEST(workspace_calls_are_clean_whatever_threads_are_allowed) {
    EACH_BACKEND(on) {
        const backend chosen = {is_fused(on) ? "fused" : "auto", on->isa, 4};
        assert_int_equal(verdict_on(&chosen, (size_t[]){3, 20, 5}), CLEAN);
        assert_int_equal(verdict_on(&chosen, (size_t[]){48, 7000, 12}), CLEAN);
    }
}

TEST(the_check_catches_the_blas_engine) {
    if (!HAS_BLAS || IS_SANITIZED) {
        skip(); /* under a sanitizer, locks are not counted */
    }
    const int status = verdict_on(&(backend){"blas", "auto", 1}, (size_t[]){3, 20, 5});
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGSYS
                                    : WEXITSTATUS(status) == ALLOCATED_OR_LOCKED);
}

RUN_TESTS(cmocka_unit_test(workspace_calls_are_clean_whatever_threads_are_allowed),
          cmocka_unit_test(the_check_catches_the_blas_engine))
