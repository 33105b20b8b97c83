# What the other parts import.

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF
from cpython.time cimport monotonic
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memchr, memcmp, memcpy

import builtins
from types import GenericAlias

import orjson

from dsse._errors import BrokenStreamError, Error, LimitError

cdef extern from "Python.h":
    PyObject* PyIter_Next(object iterator)  # leaves its exception pending
    PyObject* raise_pending "PyErr_Occurred"() except *
    str PyUnicode_New(Py_ssize_t size, uint32_t widest)
    str PyUnicode_FromOrdinal(int ordinal)
    str PyUnicode_DecodeUTF8(const char* data, Py_ssize_t size, const char* errors)
    bytes PyUnicode_AsEncodedString(object text, const char* encoding, const char* errors)
    bint PyUnicode_IS_ASCII(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)
    int PyUnicode_KIND(object text)
    uint32_t PyUnicode_MAX_CHAR_VALUE(object text)
    Py_ssize_t PyUnicode_CopyCharacters(object to, Py_ssize_t at, object text, Py_ssize_t start, Py_ssize_t n) except -1
    void* PyUnicode_DATA(object text)
    uint32_t PyUnicode_READ(int kind, void* data, Py_ssize_t index)
    bint Py_UNICODE_ISSPACE(uint32_t character)
    uint32_t PyUnicode_READ_CHAR(object text, Py_ssize_t index)

ctypedef const uint8_t* Cursor

cdef object next_awaitable = builtins.anext
cdef object loads = orjson.loads
cdef object dumps = orjson.dumps
cdef object JSONDecodeError = orjson.JSONDecodeError
