/*
 * idgen._draw: the buffered draws, with no Python frame and no ctypes call. The package works without it.
 *
 * It is not linked to libidgen. ctypes loads that, and says where its functions and each sequence are.
 */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <stdint.h>

typedef int32_t (*TryNext)(void *sequence, int64_t *id);
typedef int32_t (*TryNextText)(void *sequence, char *text, size_t size);

#define MAX_TEXT 128

typedef struct {
    PyObject_HEAD
    TryNext try_next; /* NULL until _bind */
    TryNextText try_next_text;
    void **sequence;  /* The GIL is held from reading it to the end of the draw, so it cannot be freed in between. */
    PyObject *cell;   /* Owns *sequence. The collector is not told of it, and so never clears it under us. */
} Drawer;

static PyObject *draw(PyObject *self) {
    Drawer *drawer = (Drawer *)self;
    int64_t id;
    if (drawer->try_next && drawer->try_next(*drawer->sequence, &id) == 0) {
        return PyLong_FromLongLong(id);
    }
    return PyObject_CallMethod(self, "_next_unbuffered", NULL);
}

static PyObject *next(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return draw(self);
}

static PyObject *next_text(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    Drawer *drawer = (Drawer *)self;
    char text[MAX_TEXT];
    if (drawer->try_next_text && drawer->try_next_text(*drawer->sequence, text, sizeof text) == 0) {
        return PyUnicode_FromString(text);
    }
    return PyObject_CallMethod(self, "_next_text_unbuffered", NULL);
}

static PyObject *bind_to_sequence(PyObject *self, PyObject *arguments) {
    Drawer *drawer = (Drawer *)self;
    unsigned long long try_next, try_next_text, cell_address;
    PyObject *cell, *old_cell = drawer->cell;
    if (!PyArg_ParseTuple(arguments, "KKOK", &try_next, &try_next_text, &cell, &cell_address)) {
        return NULL;
    }
    Py_INCREF(cell);
    drawer->cell = cell;
    drawer->sequence = (void **)(uintptr_t)cell_address;
    drawer->try_next = (TryNext)(uintptr_t)try_next;
    drawer->try_next_text = (TryNextText)(uintptr_t)try_next_text;
    Py_XDECREF(old_cell);
    Py_INCREF(Py_None); /* Py_RETURN_NONE of Python 3.12's headers skips this, which older versions need. */
    return Py_None;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(((Drawer *)self)->cell);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyMethodDef draws[] = {
    {"next", next, METH_NOARGS,
     "next($self, /)\n--\n\nThe next ID. Waits, for at most `timeout`, only when the buffers are empty."},
    {"next_text", next_text, METH_NOARGS,
     "next_text($self, /)\n--\n\nThe next ID as text, by the sequence's `format`. Waits as `next` does."},
};

/* CPython's quickest call needs a method to belong to the object's own class, so the draws are not inherited. */
static PyObject *draws_of(PyObject *subclass, PyObject *Py_UNUSED(arguments)) {
    PyTypeObject *type = (PyTypeObject *)subclass;
    PyObject *first = PyDescr_NewMethod(type, &draws[0]);
    return first ? Py_BuildValue("NN", first, PyDescr_NewMethod(type, &draws[1])) : NULL;
}

static PyMethodDef methods[] = {
    {"_bind", bind_to_sequence, METH_VARARGS, NULL},
    {"_draws", draws_of, METH_NOARGS | METH_CLASS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_iternext, (void *)draw},
    {Py_tp_methods, methods},
    {Py_tp_dealloc, (void *)dealloc},
    {0, NULL},
};

static PyType_Spec spec = {"idgen._draw.Drawer", sizeof(Drawer), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};

static int add_drawer(PyObject *module) {
    PyObject *type = PyType_FromSpec(&spec);
    int status = PyModule_AddObjectRef(module, "Drawer", type);
    Py_XDECREF(type);
    return status;
}

static PyModuleDef_Slot steps[] = {{Py_mod_exec, (void *)add_drawer}, {0, NULL}};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "idgen._draw", .m_slots = steps};

PyMODINIT_FUNC PyInit__draw(void) {
    return PyModuleDef_Init(&module);
}
