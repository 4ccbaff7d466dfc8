#include "formats/onnx/parse/inlining.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/metadata_keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NESTING = 32 };

typedef struct {
    fpi_text inner;
    fpi_text outer;
} renaming;

/* The body of a function or of a branch, at one place where it is used. */
typedef struct scope {
    const struct scope *outer; /* whose names it sees: NULL for a function */
    renaming *names;           /* sorted */
    size_t name_count;
    const FpiOnnx__Node *call; /* these two have the attributes that nodes may refer to */
    const FpiOnnx__Function *function;
    size_t depth;
    size_t branching; /* the number of the If that it is in, or 0 */
    bool is_in_then;
} scope;

typedef struct {
    FpiOnnx__Node *proto;
    size_t branching;
    bool is_in_then;
    size_t number; /* of an If */
} flat_node;

/* Failure is sticky, and then allocating gives NULL. */
typedef struct {
    fpi_onnx_graph *graph;
    fp_status status;
    flat_node *nodes;
    size_t count;
    size_t capacity;
    size_t initializer_capacity;
    size_t scopes; /* so far */
} inliner;

static void *copy_of(inliner *self, const void *source, size_t used, size_t count, size_t size) {
    void *memory = NULL;
    if (self->status == FWDPROP_OK) {
        self->status = fpi_arena_allocate(&self->graph->arena, count, size, &memory);
    }
    return memory != NULL && used > 0 ? memcpy(memory, source, used * size) : memory;
}

static void *with_room(inliner *self, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) {
        return items;
    }
    *capacity = 2 * count + 1;
    return copy_of(self, items, count, *capacity, size);
}

static void fail(inliner *self, fp_status status, const FpiOnnx__Node *node, const char *reason) {
    if (self->status == FWDPROP_OK) {
        self->status = FPI_FAIL(status, "%s (node \"%s\"): %s", FPI_SHOW(node->op_type),
                                FPI_SHOW(node->name), reason);
    }
}

static void emit(inliner *self, const scope *in, FpiOnnx__Node *proto, size_t number) {
    self->nodes = with_room(self, self->nodes, self->count, &self->capacity, sizeof *self->nodes);
    if (self->status == FWDPROP_OK) {
        self->nodes[self->count++] = (flat_node){proto, in->branching, in->is_in_then, number};
    }
}

static int compare_names(const void *a, const void *b) {
    return fpi_text_compare(((const renaming *)a)->inner, ((const renaming *)b)->inner);
}

static fpi_text renamed(const scope *in, fpi_text name) {
    for (; in != NULL; in = in->outer) {
        const renaming *found = in->name_count > 0
                                    ? bsearch(&(renaming){.inner = name}, in->names, in->name_count,
                                              sizeof *found, compare_names)
                                    : NULL;
        if (found != NULL) {
            return found->outer;
        }
    }
    return name;
}

/* The new name starts with the number of the scope. */
static void define_local(inliner *self, scope *in, fpi_text name) {
    char prefix[24];
    const size_t length = (size_t)snprintf(prefix, sizeof prefix, "#%zu/", self->scopes);
    uint8_t *bytes = copy_of(self, prefix, length, length + name.len, 1);
    if (bytes != NULL && name.len > 0) {
        memcpy(bytes + length, name.data, name.len);
        in->names[in->name_count++] = (renaming){name, {length + name.len, bytes}};
    }
}

/* With room for `others` more names. */
static void open_scope(inliner *self, scope *inner, FpiOnnx__Node *const *body, size_t count,
                       size_t others) {
    for (size_t i = 0; i < count; i++) {
        others += body[i]->n_output;
    }
    inner->names = copy_of(self, NULL, 0, others, sizeof *inner->names);
    inner->name_count = 0;
    inner->depth++;
    self->scopes++;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < body[i]->n_output; j++) {
            define_local(self, inner, body[i]->output[j]);
        }
    }
}

static FpiOnnx__Attribute *find_attribute(inliner *self, FpiOnnx__Attribute *const *attributes,
                                          size_t count, fpi_text name) {
    self->status =
        self->status == FWDPROP_OK ? fpi_arena_charge(&self->graph->arena, count, 1) : self->status;
    for (size_t i = 0; i < count && self->status == FWDPROP_OK; i++) {
        if (fpi_text_compare(attributes[i]->name, name) == 0) {
            return attributes[i];
        }
    }
    return NULL;
}

/* NULL if it refers to one that is not given. */
static FpiOnnx__Attribute *resolved_attribute(inliner *self, const scope *in,
                                              FpiOnnx__Attribute *own) {
    if (own->ref_attr_name.len == 0 || in->call == NULL) {
        return own;
    }
    FpiOnnx__Attribute *given =
        find_attribute(self, in->call->attribute, in->call->n_attribute, own->ref_attr_name);
    given = given != NULL ? given
                          : find_attribute(self, in->function->attribute_proto,
                                           in->function->n_attribute_proto, own->ref_attr_name);
    given = given != NULL ? copy_of(self, given, 1, 1, sizeof *given) : NULL;
    if (given != NULL) {
        given->name = own->name;
    }
    return given;
}

static fpi_text *renamed_list(inliner *self, const scope *in, const fpi_text *names, size_t count) {
    fpi_text *list = copy_of(self, NULL, 0, count, sizeof *list);
    for (size_t i = 0; list != NULL && i < count; i++) {
        list[i] = renamed(in, names[i]);
    }
    return list;
}

static FpiOnnx__Node *resolved_node(inliner *self, const scope *in, const FpiOnnx__Node *own) {
    FpiOnnx__Node node = *own;
    node.input = renamed_list(self, in, own->input, own->n_input);
    node.output = renamed_list(self, in, own->output, own->n_output);
    node.attribute = copy_of(self, NULL, 0, own->n_attribute, sizeof(FpiOnnx__Attribute *));
    node.n_attribute = 0;
    for (size_t i = 0; i < own->n_attribute && self->status == FWDPROP_OK; i++) {
        node.attribute[node.n_attribute] = resolved_attribute(self, in, own->attribute[i]);
        node.n_attribute += node.attribute[node.n_attribute] != NULL;
    }
    return copy_of(self, &node, 1, 1, sizeof node);
}

// NOLINTBEGIN(misc-no-recursion): MOST_NESTING bounds it
static void add_body(inliner *self, const scope *in, FpiOnnx__Node *const *body, size_t count);

static void add_call(inliner *self, const scope *in, const FpiOnnx__Node *call,
                     const FpiOnnx__Function *function) {
    scope inner = *in;
    inner.outer = NULL;
    inner.call = call;
    inner.function = function;
    open_scope(self, &inner, function->node, function->n_node, function->n_input);
    if (call->n_input > function->n_input || call->n_output > function->n_output) {
        fail(self, FWDPROP_ERROR_FORMAT, call, "it has more inputs or outputs than its function");
    }
    for (size_t i = 0; i < function->n_input && self->status == FWDPROP_OK; i++) {
        inner.names[inner.name_count++] =
            (renaming){function->input[i], i < call->n_input ? call->input[i] : (fpi_text){0}};
    }
    add_body(self, &inner, function->node, function->n_node);
    for (size_t i = 0; i < call->n_output && self->status == FWDPROP_OK; i++) {
        FpiOnnx__Node result = FPI_ONNX__NODE__INIT;
        result.op_type = fpi_text_of("Identity");
        result.n_input = result.n_output = 1;
        result.input = renamed_list(self, &inner, &function->output[i], 1);
        result.output = &call->output[i];
        emit(self, in, copy_of(self, &result, 1, 1, sizeof result), 0);
    }
}

/* Writes the names of its results to `results`. */
static void add_branch(inliner *self, scope inner, const FpiOnnx__Node *node, fpi_text *results) {
    const FpiOnnx__Attribute *attribute =
        find_attribute(self, node->attribute, node->n_attribute,
                       fpi_text_of(inner.is_in_then ? "then_branch" : "else_branch"));
    void *message = NULL;
    if (attribute != NULL) {
        self->status = fpi_arena_unpack(&self->graph->arena, &fpi_onnx__graph__descriptor,
                                        attribute->g.data, attribute->g.len, &message);
    }
    const FpiOnnx__Graph *branch = message;
    if (branch == NULL || branch->n_output != node->n_output || branch->n_input > 0 ||
        branch->n_sparse_initializer > 0) {
        fail(self, FWDPROP_ERROR_FORMAT, node, "a branch is missing, or does not fit it");
        return;
    }
    open_scope(self, &inner, branch->node, branch->n_node, branch->n_initializer);
    FpiOnnx__Graph *whole = self->graph->file->graph;
    for (size_t i = 0; i < branch->n_initializer && self->status == FWDPROP_OK; i++) {
        FpiOnnx__Tensor *stored = branch->initializer[i];
        define_local(self, &inner, stored->name);
        whole->initializer = with_room(self, whole->initializer, whole->n_initializer,
                                       &self->initializer_capacity, sizeof(FpiOnnx__Tensor *));
        if (self->status == FWDPROP_OK && stored->name.len > 0) {
            stored->name = inner.names[inner.name_count - 1].outer;
            whole->initializer[whole->n_initializer++] = stored;
        }
    }
    add_body(self, &inner, branch->node, branch->n_node);
    for (size_t i = 0; i < branch->n_output && self->status == FWDPROP_OK; i++) {
        results[i] = renamed(&inner, branch->output[i]->name);
        if (results[i].len == 0) {
            fail(self, FWDPROP_ERROR_FORMAT, node, "a result of a branch has no name");
        }
    }
}

static void add_if(inliner *self, const scope *in, FpiOnnx__Node *node) {
    if (node->n_input != 1) {
        fail(self, FWDPROP_ERROR_FORMAT, node, "it needs one condition");
    }
    node->input = copy_of(self, node->input, 1, 1 + 2 * node->n_output, sizeof(fpi_text));
    scope inner = *in;
    inner.outer = in;
    inner.branching = ++self->scopes;
    for (size_t i = 0; i < 2 && self->status == FWDPROP_OK; i++) {
        inner.is_in_then = i == 0;
        add_branch(self, inner, node, node->input + 1 + i * node->n_output);
    }
    node->n_input = 1 + 2 * node->n_output;
    node->n_attribute = 0;
    emit(self, in, node, inner.branching);
}

static int compare_functions(const void *first, const void *second) {
    const FpiOnnx__Function *a = *(FpiOnnx__Function *const *)first;
    const FpiOnnx__Function *b = *(FpiOnnx__Function *const *)second;
    int order = fpi_text_compare(a->name, b->name);
    order = order != 0 ? order : fpi_text_compare(a->domain, b->domain);
    return order != 0 ? order : fpi_text_compare(a->overload, b->overload);
}

/* The functions of the files that we save are operators here. */
static const FpiOnnx__Function *function_of(const FpiOnnx__Model *file, const FpiOnnx__Node *node) {
    const FpiOnnx__Function *key = &(FpiOnnx__Function){
        .name = node->op_type, .domain = node->domain, .overload = node->overload};
    FpiOnnx__Function *const *found =
        file->n_functions > 0 && !fpi_text_is(node->domain, FPI_OWN_DOMAIN_NAME)
            ? bsearch(&key, file->functions, file->n_functions, sizeof(FpiOnnx__Function *),
                      compare_functions)
            : NULL;
    return found != NULL ? *found : NULL;
}

static void add_body(inliner *self, const scope *in, FpiOnnx__Node *const *body, size_t count) {
    if (self->status == FWDPROP_OK && in->depth > MOST_NESTING) {
        self->status =
            FPI_FAIL(FWDPROP_ERROR_LIMIT, "functions and branches are nested past the limit of %d",
                     MOST_NESTING);
    }
    if (self->status == FWDPROP_OK && in->name_count > 0) {
        qsort(in->names, in->name_count, sizeof *in->names, compare_names);
    }
    for (size_t i = 0; i < count && self->status == FWDPROP_OK; i++) {
        FpiOnnx__Node *node = in->depth > 0 ? resolved_node(self, in, body[i]) : body[i];
        const FpiOnnx__Function *function = function_of(self->graph->file, body[i]);
        if (node == NULL) {
            return;
        }
        if (function != NULL) {
            add_call(self, in, node, function);
        } else if (fpi_node_is(&(fpi_node){.proto = node}, "If")) {
            add_if(self, in, node);
        } else {
            emit(self, in, node, 0);
        }
    }
}
// NOLINTEND(misc-no-recursion)

fp_status fpi_onnx_graph_inline(fpi_onnx_graph *graph, fpi_node **out) {
    FpiOnnx__Graph *proto = graph->file->graph;
    if (graph->file->n_functions > 0) {
        qsort(graph->file->functions, graph->file->n_functions, sizeof(FpiOnnx__Function *),
              compare_functions);
    }
    inliner self = {.graph = graph, .capacity = proto->n_node};
    self.nodes = copy_of(&self, NULL, 0, self.capacity, sizeof *self.nodes);
    add_body(&self, &(scope){0}, proto->node, proto->n_node);
    fpi_node *nodes = *out = copy_of(&self, NULL, 0, self.count, sizeof *nodes);
    const fpi_node **numbered = copy_of(&self, NULL, 0, self.scopes + 1, sizeof(fpi_node *));
    proto->node = copy_of(&self, NULL, 0, self.count, sizeof(FpiOnnx__Node *));
    FPI_TRY(self.status);
    /* An If comes after its branches. */
    for (size_t i = proto->n_node = self.count; i-- > 0;) {
        const flat_node *flat = &self.nodes[i];
        numbered[flat->number] = &nodes[i];
        proto->node[i] = flat->proto;
        nodes[i] = (fpi_node){.proto = flat->proto,
                              .branching = flat->branching > 0 ? numbered[flat->branching] : NULL,
                              .is_in_then = flat->is_in_then};
    }
    return FWDPROP_OK;
}
