/* Each way to run a call is chosen where it is meant to be. */
#include "api/objects.h"
#include "support/networks.h"

static fpi_schedule schedule_of(const size_t *widths, size_t count, size_t rows, const char *isa) {
    fp_builder *builder = random_chain(&(random_source){1}, widths, count, "relu");
    fp_network *net = build_on(builder, &(backend){"fused", isa, 2});
    const fpi_schedule schedule = fpi_schedule_call(&net->policies[FPI_TASK_FORWARD], rows, false);
    fp_network_free(net);
    fp_builder_free(builder);
    return schedule;
}

TEST(a_few_rows_through_large_layers_share_columns) {
    const size_t wide[] = {600, 600, 10};
    EACH_BACKEND(on) {
        assert_true(schedule_of(wide, COUNT_OF(wide), 1, on->isa).shares_columns);
        const fpi_schedule bulk = schedule_of(wide, COUNT_OF(wide), 5000, on->isa);
        assert_true(!bulk.shares_columns && bulk.threads == 2 && bulk.layout == FPI_BY_ROW);
    }
}

TEST(narrow_layers_go_by_column_in_bulk) {
    const size_t narrow[] = {2, 3, 1};
    EACH_BACKEND(on) {
        const fpi_schedule one = schedule_of(narrow, COUNT_OF(narrow), 1, on->isa);
        assert_true(one.layout == FPI_BY_ROW && one.threads == 1);
        const fpi_schedule bulk = schedule_of(narrow, COUNT_OF(narrow), 1000000, on->isa);
        assert_true(bulk.layout == FPI_BY_COLUMN && bulk.threads == 2 && !bulk.is_short);
    }
}

RUN_TESTS(cmocka_unit_test(a_few_rows_through_large_layers_share_columns),
          cmocka_unit_test(narrow_layers_go_by_column_in_bulk))
