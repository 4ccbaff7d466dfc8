#include "formats/file.h"

#include "base/error.h"
#include "base/sizes.h"
#include "platform/c_locale.h"
#include "platform/replace.h"

#include <errno.h>
#include <string.h>

#define LFS_SIGNATURE "version https://git-lfs"
#define LFS_ADVICE "this is a Git LFS pointer, not the content; fetch that with `git lfs pull`"
#define EXPORT_ADVICE "; export the model to ONNX"

static fp_status status_of(int error) {
    return error == ENOMEM ? FWDPROP_ERROR_MEMORY : FWDPROP_ERROR_IO;
}

fp_status fpi_file_status(int error, const char *what) {
    return error == 0 ? FWDPROP_OK
                      : FPI_FAIL(status_of(error), "%s: %s", what, fpi_c_strerror(error));
}

fp_status fpi_file_read_at(int descriptor, size_t offset, size_t size, void *target) {
    size_t count = 0;
    FPI_TRY(fpi_file_status(fpi_descriptor_read_at(descriptor, offset, target, size, &count),
                            "can't read the file"));
    return count == size ? FWDPROP_OK
                         : FPI_FAIL(FWDPROP_ERROR_IO, "the file shrank while it was being read");
}

fp_status fpi_file_check_not_pointer(int descriptor) {
    char head[sizeof LFS_SIGNATURE] = {0};
    size_t count = 0;
    (void)fpi_descriptor_read_at(descriptor, 0, head, sizeof head - 1, &count);
    return strcmp(head, LFS_SIGNATURE) == 0 ? FPI_FAIL(FWDPROP_ERROR_FORMAT, LFS_ADVICE)
                                            : FWDPROP_OK;
}

static const struct {
    size_t offset;
    const char *signature;
    const char *message;
} MISTAKES[] = {
    {0, LFS_SIGNATURE, LFS_ADVICE},
    {0, "PK\x03\x04",
     "this is a zip archive, such as a PyTorch checkpoint or a .keras or .npz file" EXPORT_ADVICE},
    {0, "\x80\x02", "this is a Python pickle, such as an old PyTorch checkpoint" EXPORT_ADVICE},
    {0, "\x80\x03", "this is a Python pickle" EXPORT_ADVICE},
    {0, "\x80\x04", "this is a Python pickle" EXPORT_ADVICE},
    {0, "\x80\x05", "this is a Python pickle" EXPORT_ADVICE},
    {0, "\x89HDF", "this is an HDF5 file, such as Keras writes" EXPORT_ADVICE},
    {0, "MATLAB ", "this is a MATLAB .mat file" EXPORT_ADVICE},
    {4, "TFL3", "this is a TensorFlow Lite model" EXPORT_ADVICE},
    {4, "ORTM", "this is ONNX Runtime's own format; load the .onnx file that it was made from"},
    {0, "\x93NUMPY", "this is a NumPy array, not a model"},
    {0, "\x1f\x8b", "this is a gzip archive; unpack it first"},
    {0, "\xff\xfe", "this is UTF-16 text; save a JSON model as UTF-8"},
    {0, "\xfe\xff", "this is UTF-16 text; save a JSON model as UTF-8"},
};

fp_status fpi_file_check_head(const unsigned char *head, size_t size) {
    char text[FPI_FILE_HEAD_SIZE + 1] = {0};
    memcpy(text, head, fpi_min(size, FPI_FILE_HEAD_SIZE));
    for (size_t i = 0; i < FPI_COUNT_OF(MISTAKES); i++) {
        const char *signature = MISTAKES[i].signature;
        if (strncmp(text + MISTAKES[i].offset, signature, strlen(signature)) == 0) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT, "%s", MISTAKES[i].message);
        }
    }
    if (text[strspn(text, " \t\r\n\xef\xbb\xbf")] == '<') {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "this is an HTML or XML page, not a model; download the raw file");
    }
    return FWDPROP_OK;
}

static int write_all(int descriptor, fpi_file_writer *writer, const void *content) {
    FILE *stream = NULL;
    int error = fpi_descriptor_stream(descriptor, &stream);
    if (error != 0) {
        return error;
    }
    writer(stream, content);
    error = !ferror(stream) ? 0 : errno != 0 ? errno : EIO;
    return fclose(stream) != 0 && error == 0 ? errno : error;
}

fp_status fpi_file_replace(const char *path, fpi_file_writer *writer, const void *content) {
    fpi_replacement file;
    int error = fpi_replacement_open(&file, path, FPI_OPEN_TO_OVERWRITE);
    if (error == 0) {
        error = write_all(file.descriptor, writer, content);
    }
    if (error == 0) {
        error = fpi_replacement_commit(&file);
    }
    fpi_replacement_close(&file);
    return error == 0 ? FWDPROP_OK
                      : FPI_FAIL(status_of(error), "can't write %.700s: %s%s", path, file.obstacle,
                                 fpi_c_strerror(error));
}
