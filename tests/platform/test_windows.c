/* What is done differently on Windows. scripts/test-windows runs this under Wine. */
#include "platform/c_locale.h"
#include "platform/descriptors.h"
#include "platform/float_modes.h"
#include "platform/paths.h"
#include "platform/pool.h"
#include "platform/replace.h"
#include "platform/windows/files.h"
#include "support/networks.h"

#include <errno.h>
#include <locale.h>
#include <windows.h>
#include <xmmintrin.h>

/* No legacy code page has all of these letters. */
#define FOLDER "größe-模型-😀"
#define WIDE_FOLDER L"größe-模型-😀"

static fp_network *net;

static void make_folder(void) {
    assert_true(CreateDirectoryW(WIDE_FOLDER, NULL));
    ASSERT_OK(fp_network_load(PROJECT_ROOT "/examples/xor.json", NULL, &net));
}

/* Fails if a temporary file was left. */
static void remove_folder(const wchar_t *last_file) {
    assert_true(DeleteFileW(last_file));
    assert_true(RemoveDirectoryW(WIDE_FOLDER));
    fp_network_free(net);
}

static void check_model(const char *path, size_t inputs) {
    fp_network *loaded = NULL;
    ASSERT_OK(fp_network_load(path, NULL, &loaded));
    assert_int_equal(fp_network_input_width(loaded), inputs);
    fp_network_free(loaded);
}

TEST(paths_are_utf_8_and_may_be_long) {
    make_folder();
    ASSERT_OK(fp_network_save(net, FOLDER "/é.onnx"));
    check_model(FOLDER "\\é.onnx", 2);

    char path[300] = FOLDER "/";
    memset(strchr(path, '\0'), 'n', 250);
    ASSERT_OK(fp_network_save(net, path));
    check_model(path, 2);
    wchar_t wide[FPI_PATH_SIZE];
    assert_int_equal(fpi_windows_path(path, wide), 0);
    assert_true(wcslen(wide) > MAX_PATH);
    assert_true(DeleteFileW(wide));

    ASSERT_FAILS(fp_network_save(net, "gr\xf6n.onnx"), FWDPROP_ERROR_IO, strerror(EILSEQ));
    remove_folder(WIDE_FOLDER L"\\é.onnx");
}

TEST(saving_replaces_the_whole_file_or_nothing) {
    const char *path = FOLDER "/model.onnx";
    const wchar_t *wide = WIDE_FOLDER L"\\model.onnx";
    make_folder();
    fp_network *wider = activation_network("relu", 5, all_backends());
    ASSERT_OK(fp_network_save(wider, path));
    ASSERT_OK(fp_network_save(net, path));
    check_model(path, 2);

    fpi_replacement abandoned;
    assert_int_equal(fpi_replacement_open(&abandoned, path, FPI_OPEN_TO_OVERWRITE), 0);
    assert_int_equal(fpi_descriptor_write(abandoned.descriptor, "half", 4), 0);
    check_model(path, 2);
    fpi_replacement_close(&abandoned);

    HANDLE reader = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                OPEN_EXISTING, 0, NULL);
    ASSERT_FAILS(fp_network_save(wider, path), FWDPROP_ERROR_IO, "open elsewhere");
    assert_true(CloseHandle(reader));
    check_model(path, 2);

    ASSERT_FAILS(fp_network_save(net, FOLDER "/missing/a"), FWDPROP_ERROR_IO, strerror(ENOENT));
    ASSERT_FAILS(fp_network_save(net, FOLDER), FWDPROP_ERROR_IO, strerror(EISDIR));
    ASSERT_FAILS(fp_network_save(net, ""), FWDPROP_ERROR_IO, strerror(ENOENT));
    ASSERT_OK(fp_network_save(net, "NUL"));
    fp_network_free(wider);
    remove_folder(wide);
}

TEST(external_data_stays_in_the_models_folder) {
    const char *const outside[] = {"..\\a", "a/../b",      "\\a",     "/a",
                                   "C:a",   "\\\\host\\a", "a:stream"};
    for (size_t i = 0; i < COUNT_OF(outside); i++) {
        assert_true(fpi_path_climbs(outside[i]));
    }
    assert_false(fpi_path_climbs("a..\\b"));

    make_folder();
    ASSERT_OK(fp_network_save(net, FOLDER "/data"));
    char file[FPI_PATH_SIZE];
    char folder[FPI_PATH_SIZE];
    assert_int_equal(fpi_path_resolve_beside(FOLDER "\\model.onnx", "./data", file), 0);
    assert_int_equal(fpi_path_resolve_beside(file, ".", folder), 0);
    assert_true(fpi_path_is_inside(file, folder));
    folder[strlen(folder) - 4] = '\0';
    assert_false(fpi_path_is_inside(file, folder));
    remove_folder(WIDE_FOLDER L"\\data");
}

static void note_priority(void *priority, size_t thread_index) {
    if (thread_index == 1) {
        *(atomic_int *)priority = GetThreadPriority(GetCurrentThread());
    } else {
        Sleep(2);
    }
}

TEST(workers_have_the_callers_priority) {
    const int priorities[] = {THREAD_PRIORITY_LOWEST, THREAD_PRIORITY_NORMAL};
    for (size_t i = 0; i < COUNT_OF(priorities); i++) {
        assert_true(SetThreadPriority(GetCurrentThread(), priorities[i]));
        atomic_int found = THREAD_PRIORITY_ERROR_RETURN;
        /* Workers may miss a job, so it is offered again. */
        for (int tries = 0; tries < 3000 && found == THREAD_PRIORITY_ERROR_RETURN; tries++) {
            fpi_pool_run(2, false, note_priority, &found);
        }
        assert_int_equal(found, priorities[i]);
    }
}

TEST(loading_runs_in_the_standard_modes) {
    const unsigned usual = _mm_getcsr();
    const unsigned hosts = usual | _MM_FLUSH_ZERO_ON | _MM_ROUND_UP;
    _mm_setcsr(hosts);
    const fpi_host_modes saved = fpi_standard_modes_enter();
    const unsigned inside = _mm_getcsr();
    fpi_standard_modes_leave(&saved);
    const unsigned after = _mm_getcsr();
    _mm_setcsr(usual);
    assert_int_equal(inside, _MM_MASK_MASK);
    assert_int_equal(after, hosts);
}

TEST(a_comma_is_no_decimal_point_even_in_german) {
    assert_non_null(setlocale(LC_ALL, GERMAN_LOCALE));
    char *end = NULL;
    assert_true(fpi_c_strtod("1,5", &end) == 1);
    assert_string_equal(end, ",5");
    assert_true(fpi_c_strtof("-2.5e1:3.0", &end) == -25);
    assert_string_equal(end, ":3.0");
    assert_non_null(setlocale(LC_ALL, "C"));
}

TEST(the_library_stays_mapped_while_it_has_workers) {
    enum { ROWS = 200000 };
    static float x[2 * ROWS], y[ROWS];
    HMODULE library = LoadLibraryW(L"libfwdprop.dll");
    assert_non_null(library);
#define FOUND(name) ((__typeof__(name) *)(void (*)(void))GetProcAddress(library, #name))
    setenv("FWDPROP_THREADS", "2", 1);
    fp_network *plugged = NULL;
    ASSERT_OK(FOUND(fp_network_load)(PROJECT_ROOT "/examples/xor.json", NULL, &plugged));
    ASSERT_OK(FOUND(fp_forward)(plugged, x, ROWS, y));
    assert_floats_near(&y[ROWS - 1], FLOATS(0.5677F), 1, 1e-4);
    FOUND(fp_network_free)(plugged);
    assert_true(FreeLibrary(library));
    assert_ptr_equal(GetModuleHandleW(L"libfwdprop.dll"), library);
}

RUN_TESTS(cmocka_unit_test(paths_are_utf_8_and_may_be_long),
          cmocka_unit_test(saving_replaces_the_whole_file_or_nothing),
          cmocka_unit_test(external_data_stays_in_the_models_folder),
          cmocka_unit_test(workers_have_the_callers_priority),
          cmocka_unit_test(loading_runs_in_the_standard_modes),
          cmocka_unit_test(a_comma_is_no_decimal_point_even_in_german),
          cmocka_unit_test(the_library_stays_mapped_while_it_has_workers))
