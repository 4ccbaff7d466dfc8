/* The numbers behind the choice of layout, tile, threads and engine. None affects a result's bits
 * on the fused engine.
 *
 * Each group names the mode of bench/micro/choices that measures it: that times the choice made
 * beside those passed over. They were set on Zen 5, with AVX-512 and caches of 48 KB and 1 MB, and
 * on Zen 3, with AVX2, 32 KB and 512 KB. */
#ifndef FPI_ENGINES_TUNING_H
#define FPI_ENGINES_TUNING_H

/* `choices layouts`: cycles for what is not a dense product. */
#define FPI_CYCLES_PER_ROW 8.0F        /* by row, to bring one in and out */
#define FPI_CYCLES_TO_REDUCE_ROW 25.0F /* by row, to join the lanes */
#define FPI_CYCLES_PER_STORE 1.0F      /* for each vector of a dense step's results */
#define FPI_CYCLES_PER_PASS 2.0F       /* for each vector of another step's */
#define FPI_CYCLES_PER_FUNCTION 6.0F   /* for each vector, of any activation but ReLU */
#define FPI_CYCLES_TO_SEARCH 20.0F     /* for each number that is encoded or interpolated */
#define FPI_CYCLES_TO_TRANSPOSE 0.14F  /* by column, for each float in or out */
#define FPI_CYCLES_TO_TRANSPOSE_WIDE 0.22F
#define FPI_CYCLES_TO_TRANSPOSE_VECTOR 1.0F /* and for each vector of them */
#define FPI_CYCLES_PER_COPY 4.0F   /* by row, to start on a run of columns; a single one takes 1 */
enum { FPI_LEAST_COPIED_RUN = 4 }; /* on average, or the columns go one by one */
enum { FPI_WIDE_TRANSPOSE = 256 }; /* floats in and out, from which a tile outgrows the cache */

/* Rough cycles for reading a table: a cell that lies as the tile does, one that lies across it, and
 * a vector of the weights that a sparse entry picks. */
#define FPI_CYCLES_PER_CELL 0.5F
#define FPI_CYCLES_PER_TRANSPOSED_CELL 1.5F
#define FPI_CYCLES_PER_SPARSE_VECTOR 8.0F

/* `choices tiles`: the floats of scratch memory that a tile aims for, and the most rows. */
enum {
    FPI_SMALL_TILE = 6 * 1024,   /* narrow layers: half the first-level cache */
    FPI_LARGE_TILE = 128 * 1024, /* wide layers: half the second */
    FPI_HUGE_TILE =
        2 * 1024 * 1024, /* the most for any tile; sgemm needs it to repay its packing */
    FPI_BLAS_NARROW_TILE = 32 * 1024,
    FPI_ROW_TILE_ROWS = 96,
    FPI_ROW_TILE_LEAST_BLOCKS = 8, /* to repay reading the weights, if the cache can't hold more */
    FPI_COLUMN_TILE_ROWS = 512,
    FPI_WIDE_COLUMN_TILE_ROWS = 64,
    FPI_NARROW_SCRATCH = 192, /* floats for each row, beyond which such a tile is one panel */
    FPI_COLUMN_TILE_LEAST_ROWS = 16,
    FPI_TABLE_TILE = 24 * 1024, /* from separate columns, which the cache holds beside it */
    FPI_TABLE_TILE_LEAST_ROWS = 128,
    FPI_BLAS_ROW_TILE_ROWS = 1024,
    FPI_BLAS_COLUMN_TILE_ROWS = 2048,
    FPI_BLAS_COLUMN_TILE_LEAST_PANELS = 4
};

/* `choices threads` */
#define FPI_CYCLES_PER_THREAD 4000.0F /* a thread's share must repay handing it over */
#define FPI_CYCLES_TO_WAKE 100000.0F  /* and a call must repay waking one */
#define FPI_MOSTLY_LARGE                                                                           \
    0.97F /* with this share of the work in large layers, threads share those */
enum {
    FPI_LARGE_WEIGHTS = 256 * 1024, /* a layer that fills one core's second-level cache */
    FPI_LEAST_COSTED_ROWS = 4       /* fewer take nearly as long */
};

/* The smallest layers that gain from integers (bench/micro/precisions). Unlike the rest, these
 * do affect results, so they are the same on every CPU. */
enum {
    FPI_INTEGER_LEAST_DEPTH = 48,
    FPI_INTEGER_LEAST_NEURONS = 48,
    FPI_INTEGER_LEAST_WEIGHTS = 12288
};

/* `choices engines`: the weights for each float in and out of the steps, and the rows, from which
 * sgemm is as fast as the fused kernels. */
enum {
    FPI_BLAS_INTENSITY = 128, /* against vectors as wide as its own */
    FPI_BLAS_ROWS_PER_THREAD = 512,
    FPI_PORTABLE_HIGH_INTENSITY = 16, /* against the portable kernels */
    FPI_PORTABLE_HIGH_ROWS = 4,
    FPI_PORTABLE_LOW_INTENSITY = 4,
    FPI_PORTABLE_LOW_ROWS = 16,
    FPI_BLAS_WIDEST_LANES = 8 /* it stays behind the AVX-512 kernels */
};

#endif
